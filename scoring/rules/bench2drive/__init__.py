"""The criteria of Bench2Drive and the Leaderboard, with the official code's quirks. Each has a module."""
