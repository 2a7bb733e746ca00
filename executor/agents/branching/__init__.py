"""Plays the beginning of a recorded drive, keeps it near its log, and hands the wheel to another agent."""
