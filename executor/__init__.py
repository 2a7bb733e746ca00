"""Drives routes on a CARLA server and records them."""
