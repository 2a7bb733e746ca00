"""Attaches sensors to the ego, and reads them. An episode and an agent's own process both use this package.

It must therefore work on Python 3.7 with only `carla` and numpy, and it imports its own modules relatively.
"""
