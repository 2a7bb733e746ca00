"""Reads runs, logs and official result files into one `Evaluation`. `load.evaluate` is the way in."""
