"""Many routes: the supervisor, its workers and the run folder. Nothing here imports `carla`."""
