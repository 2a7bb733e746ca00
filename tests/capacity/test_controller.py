"""The controller on the benchmark's modelled host, and its stepping back, without any process."""

import random

import pytest

from benchmarks.modelled_host import (
    HEAVY,
    LIGHT,
    PUBLISHED_TICKS_PER_S,
    Agent,
    OfficialRun,
    OurRun,
    ticks_per_second,
)
from executor.capacity.controller import Controller
from executor.capacity.group import Group
from executor.capacity.limits import Limit, Reading, Use
from executor.capacity.shortages import Shortage, shortage_of
from executor.capacity.stagger import STAGGER_S, Stagger
from executor.capacity.tick_rates import TickRates
from recorder import End, EndReason
from recorder.attempt import SERVER_LOG, Failure
from recorder.episode_spec import Route

ROOMY = Reading(1, Use(0.1, 64), {Limit.RAM: Use(1, 1000)})


def host(gpu_gb, cores, agent, towns=("Town12", "Town12", "Town13", "Town03"), count=60):
    routes = [Route(str(n), towns[n % len(towns)], ((0, 0, 0), (9, 0, 0)), (), (), None) for n in range(count)]
    rng = random.Random(1)
    return gpu_gb, cores, agent, routes, {route.id: rng.randint(200, 900) for route in routes}


def driving(*counts):
    """A controller whose groups have so many workers, each in a drive."""
    controller = Controller([Group() for _ in counts])
    for group, count in zip(controller.groups, counts, strict=True):
        group.measure(ROOMY)
        group.target = count
    workers = controller.hire(sum(counts))
    for worker in workers:
        controller.begin(worker)
    return controller, workers


def test_the_modelled_host_gives_the_published_curve():
    assert {n: ticks_per_second(n) for n in PUBLISHED_TICKS_PER_S} == pytest.approx(PUBLISHED_TICKS_PER_S, rel=0.1)


@pytest.mark.parametrize(
    ("setting", "workers", "limit"),
    [
        ((40, 32, LIGHT), [5], Limit.GPU_MEMORY),
        ((200, 6, Agent(0.01, 0.02, 1, 0)), [3, 4, 5, 6], Limit.CORES),
        ((200, 32, Agent(0.01, 0.02, 1, 60)), [3], Limit.RAM),
        ((200, 32, HEAVY), [2, 3, 4], Limit.TICK_RATE),
    ],
)
def test_workers_are_added_until_something_limits_them(setting, workers, limit):
    run = OurRun(*host(*setting, count=30)).run()
    assert (run.group.limit, run.lost, run.failures.total()) == (limit, 0, 0)
    assert run.group.target in workers


def test_room_is_left_for_the_largest_town_although_it_is_rare():
    towns = ["Town01"] * 29 + ["Town13"]
    assert OurRun(*host(27, 32, LIGHT, towns, count=30)).run().group.target == 3
    assert OurRun(*host(27, 32, LIGHT, towns[:1], count=30)).run().group.target == 4


def test_a_large_gpu_gives_twice_the_routes_of_two_official_shards():
    setting = host(80, 32, LIGHT)
    assert OurRun(*setting).run().routes_per_hour > 2 * OfficialRun(*setting).run(2).routes_per_hour


def test_the_gain_of_more_drives_is_not_swayed_by_towns_that_tick_faster():
    rates = TickRates()
    rates.new_drive().add(1, 1000, 10)
    assert rates.gain_of_doubling() is None
    slow = rates.new_drive()
    slow.add(2, 100, 10)
    slow.add(4, 75, 10)
    assert rates.gain_of_doubling() == pytest.approx(1.5)


def test_a_step_that_lowers_the_ticks_per_second_is_taken_back():
    controller, (first,) = driving(1)
    for second in range(10):
        controller.advance(first, 100 * second, second)
        controller.update(second, [ROOMY])
    (other,) = controller.hire(5)
    for second in range(10):
        for worker in first, other:
            controller.advance(worker, 1000 + 20 * second, 10 + second)
        controller.update(10 + second, [ROOMY])
    assert (first.group.target, first.group.limit) == (1, Limit.TICK_RATE)
    assert [controller.dismisses(other), controller.dismisses(first)] == [True, False]


def test_workers_that_run_out_of_memory_step_back_to_those_that_are_left_and_try_again_later():
    controller, workers = driving(5)
    group = workers[0].group
    for worker in workers[:2]:
        controller.finish(worker, is_result=False)
        assert controller.steps_back(worker, Shortage.MEMORY)
    assert (group.target, group.limit) == (3, Limit.OUT_OF_MEMORY)
    assert [controller.dismisses(worker) for worker in workers] == [True, True, False, False, False]
    rooms = []
    for _ in range(8):
        rooms.append(group.room()[0])
        controller.finish(workers[2], is_result=True)
    assert rooms == [3] * 8
    assert group.room()[0] > 5


def test_a_failure_that_no_other_worker_can_have_caused_is_an_ordinary_one():
    controller, (alone,) = driving(1)
    assert not any(controller.steps_back(alone, shortage) for shortage in Shortage)
    controller, (first, second) = driving(1, 1)
    assert not controller.steps_back(first, Shortage.MEMORY)
    assert not controller.steps_back(first, Shortage.UNEXPLAINED_START), "no agent has ever started"
    controller.advance(second, 50, 0)
    controller.advance(first, 50, 0)
    assert not controller.steps_back(first, Shortage.UNEXPLAINED_START), "two have driven at once"


def test_when_the_workers_of_all_gpus_fail_together_one_goes_on():
    controller, workers = driving(1, 1)
    assert all(controller.steps_back(worker, Shortage.PORT_OR_THREADS) for worker in workers)
    assert sorted(group.target for group in controller.groups) == [0, 1]


def test_a_shared_gpu_that_has_lost_its_one_worker_gets_it_back():
    controller = Controller([Group((1, Limit.OTHER_PROGRAM)), Group((1, Limit.OTHER_PROGRAM))])
    first, second = controller.hire(5)
    controller.gives_up(first)
    controller.release(first)
    assert controller.hire(5) == []
    for _ in range(8):
        controller.finish(second, is_result=True)
    assert [worker.group for worker in controller.hire(5)] == [first.group]


def test_an_exact_number_neither_grows_nor_steps_back():
    controller = Controller([Group((3, Limit.WORKERS_OPTION), is_exact=True)])
    workers = controller.hire(9, planning_cores=64)
    for worker in workers:
        controller.begin(worker)
    controller.update(0, [Reading(3, Use(1, 1), {Limit.RAM: Use(9, 1)})])
    assert not controller.steps_back(workers[0], Shortage.RAM)
    assert len(workers) == controller.groups[0].target == 3


def test_a_server_boots_once_the_one_before_is_up_or_has_had_its_lead():
    stagger = Stagger()
    assert [stagger.admits("a", 0), stagger.admits("b", 1), stagger.admits("b", STAGGER_S)] == [True, False, True]
    stagger.booted("a")
    assert not stagger.admits("c", STAGGER_S + 1)
    stagger.booted("b")
    assert stagger.admits("c", STAGGER_S + 1)


@pytest.mark.parametrize(
    ("reason", "cause", "printed", "expected"),
    [
        ("simulation_crashed", "it died", "with error VK_ERROR_OUT_OF_DEVICE_MEMORY\nSignal 11", Shortage.MEMORY),
        ("simulation_crashed", "it died", "with error VK_ERROR_DEVICE_LOST\nSignal 11", None),
        ("agent_setup_failed", "OutOfMemoryError: CUDA out of memory", "", Shortage.MEMORY),
        ("agent_setup_failed", "OSError: [Errno 98] Address already in use", "", Shortage.PORT_OR_THREADS),
        ("agent_setup_failed", "TimeoutError: the lock is held", "", Shortage.UNEXPLAINED_START),
        ("agent_crashed", "KeyError: 'out of memory'", "", None),
        ("interrupted", "", "Out of memory", None),
    ],
)
def test_what_an_attempt_has_lacked(tmp_path, reason, cause, printed, expected):
    (tmp_path / SERVER_LOG).write_text(printed)
    end = End.of(EndReason(reason), Failure(cause=cause), 5, 0, 0)
    assert shortage_of(end, tmp_path, kernel_has_killed=False) is expected
