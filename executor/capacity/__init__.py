"""Finds out how many routes a host can drive at once, and keeps each worker to its share of the host."""
