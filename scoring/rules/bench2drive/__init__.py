"""These modules hold the criteria of Bench2Drive and the Leaderboard, with the official code's quirks."""
