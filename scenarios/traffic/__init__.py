"""Background traffic: a bubble of cars around the ego."""
