"""This package models the world: towns, actors, motion, contacts and signals. It knows nothing of the wire."""
