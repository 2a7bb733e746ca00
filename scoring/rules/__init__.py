"""The rule sets, which turn one log into one score."""
