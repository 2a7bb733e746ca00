"""Puts results into words and tables, for the terminal and the report."""
