"""The paired difference between two evaluations. It is always B - A."""
