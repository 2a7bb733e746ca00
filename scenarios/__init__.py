"""Route files, route planning, scenario scripts and background traffic."""
