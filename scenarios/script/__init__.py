"""This package holds what a scenario's script is written with: its handle, its parameters, streams and lights."""
