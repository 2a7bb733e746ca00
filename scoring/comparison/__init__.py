"""These modules hold evaluations against each other, route by route. A difference is always B - A."""
