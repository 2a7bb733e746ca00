"""One route's tick loop and observations. This is the part of the executor that imports `carla`."""
