"""The process in which a leaderboard agent runs, under the user's own interpreter. An `Episode` uses its `rig` too.

This package must work on Python 3.7 with only `carla` and numpy, and imports its own modules relatively.
"""
