"""Starts the driving of a run: on the servers that its options name, here or under Slurm."""
