"""Damaged input is read, or refused with a message. It never causes a traceback, and never stops our server."""

import contextlib
import json
import socket
import subprocess
import sys
from pathlib import Path

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tachograph
from recorder import InputError
from scenarios.catalogue import find_type
from scenarios.route_file import read_route_file
from scoring.reading.load import evaluate
from scoring.statistics.summary import summarise
from simulator.protocol.actor_calls import ActorCalls
from simulator.protocol.episode_calls import EpisodeCalls
from tests.support.commands import embedded_server
from tests.support.logs import core_ticks, hit, record, straight_drive, write_attempt, write_bare, write_results

FUZZ = settings(max_examples=300, deadline=None, derandomize=True)
TOKENS = b"", b"NaN", b"-1", b"1e999", b"1e300", b"9" * 30, b"null", b"[]", b'"', b"\xff", b"\0", b"\n", b"<a>", b"&x;"
EDITS = st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 6), st.sampled_from(TOKENS)), min_size=1, max_size=3)
NUMBERS = st.integers(-2, 60) | st.integers(-(2**63), 2**64 - 1) | st.floats()
VALUES = st.recursive(
    NUMBERS | st.booleans() | st.none() | st.text(max_size=3) | st.lists(NUMBERS, min_size=3, max_size=3),
    lambda inner: st.lists(inner, max_size=11),
)
CALLS = [name for calls in (ActorCalls, EpisodeCalls) for name in vars(calls) if not name.startswith("_")]
PROJECT = Path(__file__).parents[1]
SPAWN_A_CAR = """
import os, sys
from tests.support.clients import client_of
from tests.support.driving import spawn
print(spawn(client_of(int(sys.argv[1])).get_world(), "vehicle.lincoln.mkz_2020", 40, 5.25).id, flush=True)
os._exit(0)
"""


def damaged(data, edits):
    """Edits begin where a value does, which is where they get furthest into a reader."""
    for place, length, token in edits:
        starts = [index + 1 for index, byte in enumerate(data) if byte in b':"[,'] or [0]
        start = starts[place % len(starts)]
        data = data[:start] + token + data[start + length :]
    return data


def read_routes(path):
    for route in read_route_file(path).routes:
        for spec in route.scenarios:
            find_type(spec.type).all_models(spec)


def score(path):
    evaluation = evaluate([path])
    return [summarise(evaluation, rules).as_dict() for rules in evaluation.rule_sets]


@pytest.mark.parametrize("kind", ["routes", "bare", "results", "ticks.jsonl", "meta.json", "end.json"])
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, kind):
    routes = tmp_path / "routes.xml"
    routes.write_bytes((Path(tachograph.__file__).parent / "demo/routes.xml").read_bytes())
    attempt = write_attempt(tmp_path / "attempt", straight_drive([5] * 4, {2: {"collisions": [hit(2)]}}))
    path = {
        "routes": routes,
        "bare": write_bare(tmp_path / "bare.jsonl", core_ticks((6, {}))),
        "results": write_results(tmp_path / "results.json", record(1, red_light=["x"]), record(2)),
    }.get(kind, attempt / kind)
    clean = path.read_bytes()

    @FUZZ
    @given(EDITS)
    def check(edits):
        path.write_bytes(damaged(clean, edits))
        try:
            read_routes(path) if kind == "routes" else json.dumps(score(path), allow_nan=False)
        except InputError as error:
            assert str(tmp_path) in str(error) or "scenario" in str(error)

    check()


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("deep.xml", "<a>" * 10**5, "Excessive depth"),
        ("deep.json", "[" * 10**5, "recursion limit"),
        ("deep.jsonl", '{"further":' + "[" * 10**5 + "\n", "recursion limit"),
        ("long.jsonl", '{"further":"' + "x" * 2**20 + '"}\n', "limit of 1 MiB"),
    ],
    ids=["xml", "json", "jsonl", "line"],
)
def test_input_beyond_a_limit_is_refused(tmp_path, name, content, problem):
    (path := tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=problem):
        read_routes(path) if name.endswith("xml") else score(path)


@pytest.mark.parametrize(("name", "mib"), [("huge.xml", 64), ("huge.json", 256), ("huge.jsonl", 1024)])
def test_a_file_beyond_its_size_is_refused_unread(tmp_path, name, mib):
    with (path := tmp_path / name).open("wb") as file:
        file.truncate(mib * 2**20 + 1)
    with pytest.raises(InputError, match=f"limit of {mib} MiB"):
        read_routes(path) if name.endswith("xml") else score(path)


def test_no_call_and_no_bytes_stop_the_embedded_server():
    with embedded_server() as server:
        # The calls below may make frames that no client would survive, so this one has a process of its own.
        car = int(subprocess.check_output([sys.executable, "-c", SPAWN_A_CAR, str(server.port)], cwd=PROJECT))

        @settings(FUZZ, max_examples=1500)
        @given(st.sampled_from(CALLS), st.booleans(), st.lists(VALUES, max_size=2), st.binary(max_size=20))
        def check(name, about_car, arguments, garbage):
            for port in server.port, server.port + 1:
                with socket.create_connection(("127.0.0.1", port), 10) as connection:
                    connection.sendall(garbage)
            answers = msgpack.Unpacker()
            with socket.create_connection(("127.0.0.1", server.port), 10) as connection:
                for call, given_values in (name, [car] * about_car + arguments), ("tick_cue", []):
                    connection.sendall(msgpack.packb([0, 1, call, [[False], *given_values]]))
                    while (answer := next(answers, None)) is None:
                        data = connection.recv(2**20)
                        assert data
                        answers.feed(data)
            assert answer[3][0][0] == 1

        check()
        with contextlib.closing(server.process.stderr) as errors:
            server.process.kill()
            assert errors.read() == ""
