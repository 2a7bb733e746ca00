"""The kinds of server that a run can use, and how one is started and watched. Nothing here imports `carla`."""
