import threading

import carla


class _Provider:
    """Holds the connection and the actors. Poses are those of the last `on_carla_tick`, so one that is missed shows."""

    def __init__(self):
        self.active_scenarios = []
        self._carla_actor_pool = {}
        self._poses = {}

    def set_client(self, client):
        self.client = client

    def set_world(self, world):
        self.world = world

    def set_traffic_manager_port(self, port):
        self.traffic_manager_port = port

    def get_map(self):
        return self.world.get_map()

    def register_actor(self, actor, transform):
        self._poses[actor] = transform

    def on_carla_tick(self):
        self._poses = {actor: actor.get_transform() for actor in self._poses}

    def get_transform(self, actor):
        return self._poses.get(actor)

    def blueprint(self, role):
        car = self.world.get_blueprint_library().filter("vehicle.lincoln.*")[0]
        car.set_attribute("role_name", role)
        return car

    def add_car(self, role, transform):
        """Takes two frames. The main thread makes them, and any other must wait for them."""
        car = self.world.spawn_actor(self.blueprint(role), transform)
        for _ in range(2):
            if threading.current_thread() is threading.main_thread():
                self.world.tick()
            else:
                self.world.wait_for_tick()
        self._carla_actor_pool[car.id] = car
        self.register_actor(car, transform)
        return car

    def cleanup(self):
        self.client.apply_batch_sync([carla.command.DestroyActor(actor) for actor in self._carla_actor_pool])
        self._carla_actor_pool.clear()
        self._poses.clear()


CarlaDataProvider = _Provider()
