"""The world model: towns, actors, motion, contacts and signals. It knows nothing of the wire."""
