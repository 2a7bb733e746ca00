"""One drive along a route, which knows nothing of agents or files. Only this package ticks the world."""
