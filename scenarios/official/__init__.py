"""Runs the scenarios and the background traffic of a user's own Bench2Drive checkout."""
