"""This package keeps a bubble of background traffic around the ego."""
