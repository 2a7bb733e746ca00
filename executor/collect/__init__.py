"""Writes drives as clips in the classic format of Bench2Drive's training data."""
