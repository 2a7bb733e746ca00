from types import SimpleNamespace


class StatisticsManager:
    """Judges nothing. Its record holds what it was told and what the criteria saw, for a test to read."""

    def __init__(self, *_files):
        self._record = {}
        only_record = SimpleNamespace(to_json=self._record.copy)
        self._results = SimpleNamespace(checkpoint=SimpleNamespace(records=[only_record]))

    def create_route_data(self, name, scenario, weather, save_name, town, index):
        self._record.update(name=name, town=town, index=index)

    def set_scenario(self, route):
        self._record.update(switches=route.switches_seen, is_terminated=route.is_terminated)

    def compute_route_statistics(self, _index, _wall_s, simulated_s, failure):
        self._record.update(simulated_s=simulated_s, failure=failure)
