"""Route files and route planning."""
