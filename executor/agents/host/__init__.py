"""The process in which a leaderboard agent runs, under the user's own interpreter.

This package must work on Python 3.7 with only `carla` and numpy, so it imports only its own modules,
`sensors` and `error_chain`, and does so relatively.
"""
