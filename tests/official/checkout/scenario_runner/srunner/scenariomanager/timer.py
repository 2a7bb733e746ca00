class _Clock:
    """Adds up the steps of the frames that it is shown. A frame that is shown twice counts once."""

    def __init__(self):
        self.restart()

    def restart(self):
        self._steps = {}

    def on_carla_tick(self, timestamp):
        self._steps[timestamp.frame] = timestamp.delta_seconds

    def get_time(self):
        return sum(self._steps.values())

    def get_frame(self):
        return max(self._steps, default=0)


GameTime = _Clock()
