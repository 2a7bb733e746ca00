"""The calls of CARLA's client that change the world, each with what it does in words that follow "the agent".

A client need not have all of them. Ticks and settings are not listed, because the executor sees those in the frames.
"""

from __future__ import annotations

from typing import NamedTuple


class Change(NamedTuple):
    """One kind of change to an actor."""

    deed: str
    """What was done. `{}` stands for the actor."""
    methods: tuple[str, ...]
    """The methods of `carla.Actor` and its subclasses that do it."""
    commands: tuple[str, ...] = ()
    """The classes of `carla.command` that do it."""
    ego_setting: bool | None = None
    """The setting that the ego already has, if the call is a switch."""


DESTROY = Change("destroyed {}", ("destroy",), ("DestroyActor",))
CONTROL = Change(
    "took control of {}",
    ("apply_control", "apply_ackermann_control", "apply_ackermann_controller_settings", "disable_constant_velocity"),
    ("ApplyVehicleControl", "ApplyVehicleAckermannControl", "ApplyWalkerControl"),
)
LAMPS = Change("set the lamps of {}", ("set_light_state",), ("SetVehicleLightState",))

ACTOR_CHANGES = (
    DESTROY,
    CONTROL,
    LAMPS,
    Change("teleported {}", ("set_location", "set_transform"), ("ApplyTransform", "ApplyWalkerState")),
    Change(
        "forced the velocity of {}",
        ("set_target_velocity", "set_target_angular_velocity", "enable_constant_velocity"),
        ("ApplyTargetVelocity", "ApplyTargetAngularVelocity"),
    ),
    Change(
        "pushed {}",
        ("add_impulse", "add_angular_impulse", "add_force", "add_torque"),
        ("ApplyImpulse", "ApplyAngularImpulse", "ApplyForce", "ApplyTorque"),
    ),
    Change("switched the collisions of {}", ("set_collisions",), ego_setting=True),
    Change("switched the physics of {}", ("set_simulate_physics",), ("SetSimulatePhysics",), ego_setting=True),
    Change("switched the gravity of {}", ("set_enable_gravity",), ("SetEnableGravity",), ego_setting=True),
    Change("switched the autopilot of {}", ("set_autopilot",), ("SetAutopilot",), ego_setting=False),
    Change(
        "changed the physics of {}",
        ("apply_physics_control", "enable_carsim", "use_carsim_road", "enable_chrono_physics"),
        ("ApplyVehiclePhysicsControl",),
    ),
    Change("painted {}", ("apply_texture",)),
    Change("moved the doors of {}", ("open_door", "close_door")),
    Change("changed the pose of {}", ("set_bones", "blend_pose", "show_pose", "hide_pose")),
    Change(
        "set {}",
        ("set_state", "set_green_time", "set_yellow_time", "set_red_time", "freeze", "reset_group"),
    ),
)
"""Every kind of change that a client can make to one actor."""
ACTOR_CLASSES = "Actor", "Vehicle", "Walker", "TrafficLight"
"""The classes of `carla` in which those changes' methods are looked for."""

CHANGED_THE_WEATHER = "changed the weather"
_STREET_LAMP_METHODS = (
    "turn_on",
    "turn_off",
    "set_active",
    "set_color",
    "set_colors",
    "set_intensity",
    "set_intensities",
    "set_light_state",
    "set_light_states",
    "set_day_night_cycle",
)
_SCENERY_METHODS = (
    "enable_environment_objects",
    "load_map_layer",
    "unload_map_layer",
    "apply_textures_to_object",
    "apply_textures_to_objects",
    "apply_color_texture_to_object",
    "apply_color_texture_to_objects",
    "apply_float_color_texture_to_object",
    "apply_float_color_texture_to_objects",
)
_TRAFFIC_MANAGER_METHODS = (
    "vehicle_percentage_speed_difference",
    "global_percentage_speed_difference",
    "set_desired_speed",
    "vehicle_lane_offset",
    "global_lane_offset",
    "force_lane_change",
    "auto_lane_change",
    "collision_detection",
    "distance_to_leading_vehicle",
    "set_global_distance_to_leading_vehicle",
    "ignore_lights_percentage",
    "ignore_signs_percentage",
    "ignore_vehicles_percentage",
    "ignore_walkers_percentage",
    "set_path",
    "set_route",
    "set_hybrid_physics_mode",
    "set_random_device_seed",
    "shut_down",
)

WORLD_CHANGES = (
    (CHANGED_THE_WEATHER, "World", ("set_weather",)),
    ("set the traffic lights", "World", ("freeze_all_traffic_lights", "reset_all_traffic_lights")),
    ("changed the scenery", "World", _SCENERY_METHODS),
    ("loaded a town", "Client", ("load_world", "reload_world", "load_world_if_different", "generate_opendrive_world")),
    ("replayed a recording", "Client", ("replay_file",)),
    ("set the street lamps", "Light", _STREET_LAMP_METHODS),
    ("set the street lamps", "LightManager", _STREET_LAMP_METHODS),
    ("directed the Traffic Manager", "TrafficManager", _TRAFFIC_MANAGER_METHODS),
)
"""The changes that are not made to one actor: the deed, the class, and its methods."""
