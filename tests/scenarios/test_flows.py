import itertools

from pytest import approx

from tests.support.driving import counts
from tests.support.stories import types


def waiting(seconds):
    """The ego stands for so long just after the trigger, while the stream runs."""
    return lambda stage: 2.9 < stage.time < 2.9 + seconds


def check_stream(story, source, sink, speed=10, gaps=(30, 40), slack=2.5):
    """Returns the vehicles that were seen to appear at the source."""
    firsts = {}
    for frame in story.frames[story.life["triggered"] : story.life["triggered"] + 380]:
        for actor in frame.all("vehicle"):
            firsts.setdefault(actor.id, (frame.tick, actor))
    born = [(tick, actor) for tick, actor in firsts.values() if (actor.x, actor.y) == approx(source, abs=slack)]
    spacings = [(later - tick) / 20 * speed for (tick, _), (later, _) in itertools.pairwise(born)]
    assert len(born) >= 4
    assert all(gaps[0] - 1 < spacing < gaps[1] + 1 for spacing in spacings)
    assert len({round(spacing, 1) for spacing in spacings}) > 1 or gaps[0] == gaps[1]
    track = [actor for _, actor in story.track(born[0][1])]
    assert [actor.speed for actor in track] == approx([speed] * len(track), abs=0.4)
    assert (track[-1].x, track[-1].y) == approx(sink, abs=slack + 2)
    assert story.at("finished").all() == []
    assert ("blocked", False, story.life["triggered"]) in story.switches


def lights(story, seconds):
    return [arm for arm, state in story.at("triggered", seconds).lights.items() if state == "Green"]


@types("SignalizedJunctionLeftTurn", "NonSignalizedJunctionLeftTurn")
def test_a_stream_comes_straight_across_the_left_turn(play, scenario):
    story, centre = play(scenario, halt=waiting(20)), 0 if scenario.startswith("Sig") else 240
    lane = story.at("triggered").one("vehicle").y
    assert round(lane, 2) in (-1.75, -5.25)
    check_stream(story, (centre + 59, lane), (centre - 45, lane))
    assert story.at("finished").ego.y == approx(-28, abs=1.5)
    if centre == 0:
        assert (lights(story, 4.9), lights(story, 5.1), lights(story, 18)) == (["east"], *[["west", "east"]] * 2)


@types("SignalizedJunctionLeftTurnEnterFlow", "NonSignalizedJunctionLeftTurnEnterFlow")
def test_a_stream_turns_into_the_egos_exit(play, scenario):
    story, centre = play(scenario, halt=waiting(20)), 0 if scenario.startswith("Sig") else 240
    check_stream(story, (centre + 59, -5.25), (centre + 1.75, -45))
    assert story.at("finished").ego.y == approx(-28, abs=1.5)


@types("SignalizedJunctionRightTurn", "NonSignalizedJunctionRightTurn")
def test_the_right_turn_joins_a_stream_from_the_left(play, scenario):
    story, centre = play(scenario, halt=waiting(20)), 0 if scenario.startswith("Sig") else 240
    check_stream(story, (centre - 69, 5.25), (centre + 49, 5.25))
    prefilled = [actor.x - centre for actor in story.at("triggered").all("vehicle")]
    assert len(prefilled) >= 2
    assert not any(-17 < x < 17 for x in prefilled)
    assert story.at("finished").ego.x == approx(centre + 28, abs=1.5)
    if centre == 0:
        assert (lights(story, 4.9), lights(story, 5.1)) == (["west"], ["west", "south"])


@types("EnterActorFlow", "EnterActorFlowV2", "MergerIntoSlowTraffic", "MergerIntoSlowTrafficV2")
def test_the_ego_merges_into_a_full_stream(play, scenario):
    story = play(scenario, halt=waiting(20))
    check_stream(story, (170, 5.25), (310, 5.25))
    cars = story.at("triggered").all("vehicle")
    lanes = {round(car.y, 2) for car in cars}
    assert lanes == ({1.75, 5.25} if scenario == "EnterActorFlow" else {5.25})
    assert len(cars) >= 4 * len(lanes)
    assert story.at("finished").ego.x == approx(308, abs=1)


@types("HighwayExit")
def test_a_stream_fills_the_lane_to_the_exit(play, scenario):
    story = play(scenario, halt=waiting(25))
    check_stream(story, (30, 5.25), (280, 5.25))
    assert len(story.at("triggered").all("vehicle")) >= 6
    assert story.at("finished").ego.y == approx(18, abs=1.5)


@types("InterurbanActorFlow")
def test_the_ego_crosses_a_fast_stream(play, scenario):
    story = play(scenario, halt=waiting(20))
    check_stream(story, (320, -1.75), (190, -1.75))
    assert len(story.at("triggered").all("vehicle")) == 1
    assert story.at("finished").ego.y == approx(-18, abs=1.5)


@types("InterurbanAdvancedActorFlow")
def test_the_ego_crosses_one_stream_and_joins_another(play, scenario):
    story = play(scenario, halt=waiting(20))
    check_stream(story, (170, 1.75), (310, 1.75))
    check_stream(story, (310, -1.75), (170, -1.75))
    assert story.at("finished").ego.x == approx(171, abs=2)


@types("CrossingBicycleFlow")
def test_cyclists_cross_the_exit(play, scenario):
    story = play(scenario, halt=waiting(20))
    check_stream(story, (300, -12.75), (190, -12.75), gaps=(25, 30))
    assert all(actor.extent[1] < 0.5 for actor in story.at("triggered", 10).all())
    assert story.at("finished").ego.y == approx(-18, abs=1.5)


@types("InvadingTurn")
def test_oncoming_cars_overhang_the_egos_lane(play, scenario):
    story = play(scenario, halt=waiting(20))
    cones = story.at("triggered").all("static.prop.constructioncone")
    assert [(round(cone.x, 2), round(cone.y)) for cone in cones] == [(-3.15, 185 + 5 * n) for n in range(6)]
    car = story.at("triggered", 2).all("vehicle")[0]
    assert (car.x, car.vy) == approx((-1.75 + 1.35, 30 / 3.6), abs=0.2)
    second = story.at("triggered", 6).all("vehicle")
    assert second[0].y - second[1].y == approx(40, abs=1)
    assert story.at("finished").ego.y == approx(170, abs=1)


def test_a_forced_stream_ignores_the_ego_until_it_has_hit_something(play):
    story = play("MergerIntoSlowTraffic", halt=lambda stage: stage.ego.x > 262, ghost=False, tick_cap=700)
    assert counts(story.result.core)["collisions_vehicle"] == 1
    queue = [car for car in story.frames[-1].all("vehicle") if car.x < story.frames[-1].ego.x]
    assert len(queue) >= 4
    assert all(car.speed < 0.5 and car.clearance(ahead) > 1 for ahead, car in itertools.pairwise(queue[:3]))
