"""Draws a drive as an MP4, for a talk."""
