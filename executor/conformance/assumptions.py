"""Each function tries one assumption, and returns whether it holds and what was measured."""

import contextlib
import math
import queue
import time
from collections.abc import Callable
from typing import Any

import carla

from executor.conformance.ground import ProvingGround
from executor.episode.session import weather_of
from executor.sensors.gnss import geolocation
from recorder import InputError
from recorder.episode_spec import STEP_S
from scenarios.catalogue import TYPES
from scenarios.catalogue.crossings import CYCLIST
from scenarios.lane_graph import position
from scenarios.script.lights import hold
from scenarios.script.play import SIDEWALK_LIFT_M
from scenarios.stage.convert import vector
from scenarios.stage.driver import Driver
from scenarios.stage.lane_path import LanePath
from scenarios.stage.lanes import Spot, follow, is_drivable
from scenarios.stage.models import TRAFFIC_CAR, WALKER
from scenarios.stage.props import known_extents
from scenarios.stage.signals import survey_light, survey_stop_sign

Outcome = tuple[bool | None, str]
"""None says that the server or the town has nothing to try the assumption on."""

_WAIT_S = 10.0
_COLLISIONS = "sensor.other.collision"
_METRES_PER_DEGREE = 111_319.5
_AWAKE_WITHIN_M = 550.0
"""On a large map, actors further from the ego turn dormant."""
_SLOPE_M, _LEAST_SLOPE = 50.0, 0.025
_LARGE_MAPS = ("Town12", "Town13", "Town11")


def stepping(ground: ProvingGround) -> Outcome:
    frame, began = ground.stage.frame, ground.stage.time
    frames, seconds = ground.tick(100) - frame, ground.stage.time - began
    return frames == 100 and abs(seconds - 100 * STEP_S) < 1e-3, f"100 ticks made {frames} frames and {seconds:.4f} s"


def blueprints(ground: ProvingGround) -> Outcome:
    missing = set()
    for model in {WALKER, *(model for scenario_type in TYPES.values() for model in scenario_type.models)}:
        try:
            ground.stage.actor_manager.models.matching(model)
        except InputError as error:
            missing |= {str(error)} if ground.engine.lacks.isdisjoint(model.ids.split()) else set()
    length, width, _ = (2 * half for half in ground.ego.extent)
    fits = abs(length - 4.89) < 0.05 and abs(width - 1.84) < 0.05
    return fits and not missing, "; ".join([f"{ground.ego.type_id} is {length:.2f} x {width:.2f} m", *sorted(missing)])


def control_latency(ground: ProvingGround) -> Outcome:
    ground.press(0.7, 1)
    seen = ground.ego.carla_actor.get_control().throttle
    return abs(seen - 0.7) < 0.01, f"one tick after a throttle of 0.70, the server showed {seen:.2f}"


def call_order(ground: ProvingGround) -> Outcome:
    def late_controls(tick: Callable[[], int]) -> int:
        late = 0
        for brake in (0.5, 1.0) * 100:
            ground.ego.carla_actor.apply_control(carla.VehicleControl(brake=brake))
            tick()
            late += ground.ego.carla_actor.get_control().brake != brake
        return late

    ours, alone = late_controls(ground.tick), late_controls(ground.stage.tick)
    return not ours, f"the tick overtook {ours} of 200 controls, and {alone} without our batch"


def controllers(ground: ProvingGround) -> Outcome:
    stage, ego = ground.stage, ground.ego
    driver = stage.drivers[ego] = Driver(ego, stage.route, 8.0, careful=False, distance=stage.progress)
    widest = fastest = 0.0
    while stage.progress < stage.route.end - 10 and stage.time < 60:
        ground.tick()
        widest, fastest = max(widest, abs(stage.route.locate(ego.x, ego.y, stage.progress)[1])), max(fastest, ego.speed)
    braked_at, driver.speed = stage.progress, 0.0
    ground.tick(60)
    holds = widest < 1 and abs(fastest - 8) < 1 and ego.speed < 0.05 and stage.progress - braked_at < 10
    return holds, f"{widest:.2f} m off centre; {fastest:.2f} m/s for 8; stopped in {stage.progress - braked_at:.1f} m"


def standstill(ground: ProvingGround) -> Outcome:
    ground.tick(200)
    ground.ego.carla_actor.apply_control(carla.VehicleControl(0.7))
    ground.tick(40)
    alone = ground.ego.speed
    ground.press(0.7, 40)
    holds = ground.ego.speed > 1 and (alone > 0.5 or ground.engine.cars_sleep)
    return holds, f"after 10 s at rest, {alone:.2f} m/s by throttle alone, then {ground.ego.speed:.2f} m/s our way"


def forced_speed(ground: ProvingGround) -> Outcome:
    ground.ego.carla_actor.enable_constant_velocity(carla.Vector3D(12, 0, 0))
    ground.tick(3)
    return abs(ground.ego.speed - 12) < 0.6, f"{ground.ego.speed:.2f} m/s for 12, after three ticks"


def slope(ground: ProvingGround) -> Outcome:
    starts = [w for w in ground.stage.road_map.generate_waypoints(10.0) if is_drivable(w) and not w.is_junction]
    lanes = (follow(w, _SLOPE_M) for w in starts if 10 < ground.ego.distance(Spot.of(w)) < _AWAKE_WITHIN_M)
    fall, lane = max(
        ((position(lane[0])[2] - position(lane[-1])[2], lane) for lane in lanes),
        key=lambda item: item[0],
        default=(0.0, []),
    )
    if fall < _LEAST_SLOPE * _SLOPE_M:
        return None, f"no road here falls by {_LEAST_SLOPE:.1%} over {_SLOPE_M:.0f} m; give another --town"
    path = LanePath.along_lane(lane)
    if (car := ground.try_place(TRAFFIC_CAR, path.spot(0))) is None:
        return False, f"there was no room for a car on a slope of {fall / _SLOPE_M:.1%}"
    ground.stage.drivers[car] = Driver(car, path, 15.0, careful=False, forced=True)
    ground.tick(40)
    height = ground.height_of(car)
    return abs(height) < 0.15, f"{height:.2f} m above the road after 30 m at 15 m/s, down {fall / _SLOPE_M:.1%}"


def sidewalk_spawn(ground: ProvingGround) -> Outcome:
    here = carla.Location(*ground.ego.spot[:3])
    sidewalk = ground.stage.road_map.get_waypoint(here, lane_type=carla.LaneType.Sidewalk)
    if sidewalk is None or ground.ego.distance(Spot.of(sidewalk)) > _AWAKE_WITHIN_M:
        return None, "there is no sidewalk here; give another --town"
    spots, holds, findings = [Spot.of(lane) for lane in follow(sidewalk, 16)[::2]], True, []
    for name, model, lift in ("walkers", WALKER, 0.0), ("cyclists", CYCLIST, SIDEWALK_LIFT_M):
        if model.ids not in ground.engine.lacks:
            placed = [actor for spot in spots if (actor := ground.try_place(model, spot.turned(90), lift))]
            holds &= len(placed) > len(spots) / 2  # a pole or a bench may take a place
            findings.append(f"{len(placed)} of {len(spots)} {name} found room")
            for actor in placed:
                ground.stage.actor_manager.remove(actor)
    return holds, ", ".join(findings)


def prop_boxes(ground: ProvingGround) -> Outcome:
    library, table = ground.world.get_blueprint_library(), known_extents(ground.engine)

    def reported(name: str, yaw: float) -> tuple[float, float, float]:
        pose = carla.Transform(carla.Location(*ground.ahead(20)[:3]) + carla.Location(z=1), carla.Rotation(yaw=yaw))
        prop = ground.world.spawn_actor(library.find(name), pose)
        extent = vector(prop.bounding_box.extent)
        prop.destroy()
        return extent

    names = [name for name in table if library.filter(name)]
    if not names:
        return None, "the server has none of them"
    wrong = [name for name in names if math.dist(reported(name, 0), table[name]) > 0.05]
    axes = "its own" if math.dist(reported(names[0], 0), reported(names[0], 90)) < 0.05 else "the world's"
    measured = f"{len(names) - len(wrong)} of {len(names)} do; a turned prop's box follows {axes} axes"
    return not wrong, measured + "".join(f"; not {name}" for name in wrong)


def vehicle_collisions(ground: ProvingGround) -> Outcome:
    other = ground.place(TRAFFIC_CAR, ground.ahead(9))
    ground.stage.actor_manager.control(other, carla.VehicleControl(hand_brake=True))
    events = ground.listen(_COLLISIONS, lambda hit: (hit.other_actor.id, ground.world.get_snapshot().frame - hit.frame))
    ground.stage.pause_s = STEP_S  # or a busy host would make events seem late
    ground.press(0.6, 70)
    late = [ticks for actor, ticks in _drain(events) if actor == other.id]
    return len(late) > 1 and max(late) <= 2, f"{len(late)} events, at most {max(late, default=0)} ticks late"


def walkers(ground: ProvingGround) -> Outcome:
    walker, events = ground.place(WALKER, ground.ahead(20)), ground.listen(_COLLISIONS, lambda hit: hit.other_actor.id)
    walker.carla_actor.apply_control(
        carla.WalkerControl(carla.Rotation(yaw=walker.yaw + 180).get_forward_vector(), 2.0)
    )
    ground.tick(20)
    speed = walker.speed
    ground.press(0.6, 100)
    hits = _drain(events).count(walker.id)
    return abs(speed - 2) < 0.3 and hits > 0, f"{speed:.2f} m/s for 2, after a second; {hits} events"


def light_volumes(ground: ProvingGround) -> Outcome:
    lights = [survey_light(light, ground.stage.road_map) for light in _lights(ground)]
    strays = [light.record.location for light in lights if not light.own_lines()]
    return bool(lights) and not strays, f"{len(lights) - len(strays)} of {len(lights)} do{_name_exceptions(strays)}"


def light_control(ground: ProvingGround) -> Outcome:
    if not (lights := _lights(ground)):
        return False, "the town has no light"
    for light in lights[0].get_group_traffic_lights():
        hold(light, carla.TrafficLightState.Yellow)
    ground.tick()
    first = str(lights[0].state)
    ground.tick(400)
    return first == str(
        lights[0].state
    ) == "Yellow", f"set to Yellow: {first} on the next tick, {lights[0].state} 20 s on"


def stop_volumes(ground: ProvingGround) -> Outcome:
    signs, road_map = (
        list(map(survey_stop_sign, ground.world.get_actors().filter("*traffic.stop*"))),
        ground.stage.road_map,
    )
    strays = [
        s.centre for s in signs if math.dist(s.centre, position(road_map.get_waypoint(carla.Location(*s.centre)))) > 4
    ]
    return not strays, f"{len(signs) - len(strays)} of {len(signs)} do{_name_exceptions(strays)}"


def sensor_frames(ground: ProvingGround) -> Outcome:
    kinds = "camera.rgb", "lidar.ray_cast", "other.radar", "other.imu"
    arrivals = {kind: ground.listen(f"sensor.{kind}", lambda data: data.frame) for kind in kinds}
    frames = {ground.tick() for _ in range(20)}
    lost = {kind: len(frames - set(_drain(found))) for kind, found in arrivals.items()}
    return not any(lost.values()), "frames lost of 20: " + ", ".join(f"{kind} {n}" for kind, n in lost.items())


def gnss(ground: ProvingGround) -> Outcome:
    """Agents never see this reading. It shows whether a release has changed the projection again."""
    fix, ego, origin = _first_reading(ground, "sensor.other.gnss"), ground.ego, ground.stage.planner.geo_origin
    errors = {
        mirrored: _METRES_PER_DEGREE * math.dist((fix.latitude, fix.longitude), geolocation(place, list(origin))[:2])
        for mirrored, place in ((False, carla.Location(ego.x, ego.y)), (True, carla.Location(ego.x, -ego.y)))
    }
    holds = errors[ground.engine.mirrored_gnss] < 0.5 + 1e-3 * math.hypot(ego.x, ego.y)
    return holds, f"{errors[False]:.2f} m from the plan's projection, {errors[True]:.2f} m from its mirror image"


def compass(ground: ProvingGround) -> Outcome:
    error = math.remainder(math.degrees(_first_reading(ground, "sensor.other.imu").compass) - 90 - ground.ego.yaw, 360)
    return abs(error) < 0.5, f"{error:.2f} degrees off"


def weather(ground: ProvingGround) -> Outcome:
    ground.world.set_weather(carla.WeatherParameters(precipitation=63))
    ground.tick(2)
    applied = weather_of(ground.world)["precipitation"] == 63
    return applied != ground.engine.fixed_weather, "it applied" if applied else "it did not apply"


def physics_control(ground: ProvingGround) -> Outcome:
    physics = ground.ego.carla_actor.get_physics_control()
    return physics.mass > 0, f"{physics.mass:.0f} kg, {physics.wheels[0].max_steer_angle:.0f} degrees at full lock"


def large_map(ground: ProvingGround) -> Outcome:
    for town in _LARGE_MAPS:
        with contextlib.suppress(InputError):
            ground.session.town_name(town)
            break
    else:
        return None, f"the server has none of {', '.join(_LARGE_MAPS)}"
    ground = ground.moved_to(town)
    cars = ground.ego, ground.place(TRAFFIC_CAR, ground.ahead(45))
    ground.press(0.6, 50)
    off, dormant = max(abs(ground.height_of(car)) for car in cars), sum(car.carla_actor.is_dormant for car in cars)
    holds = off < 0.3 and not dormant and ground.ego.speed > 1
    return holds, f"in {town}, {off:.2f} m off the road's level; {dormant} dormant; {ground.ego.speed:.2f} m/s"


def _lights(ground: ProvingGround) -> list[carla.TrafficLight]:
    return list(ground.world.get_actors().filter("*traffic_light*"))


def _name_exceptions(places: list[tuple[float, float, float]]) -> str:
    return "".join(f"; not the one at {x:.0f}, {y:.0f}, {z:.0f}" for x, y, z in places[:3])


def _drain(arrivals: "queue.SimpleQueue[Any]") -> list[Any]:
    time.sleep(0.5)
    return [arrivals.get() for _ in range(arrivals.qsize())]


def _first_reading(ground: ProvingGround, kind: str) -> Any:
    try:
        return ground.listen(kind).get(timeout=_WAIT_S)
    except queue.Empty:
        raise RuntimeError(f"{kind} sent nothing") from None
