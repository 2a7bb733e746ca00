import json
import os
from pathlib import Path

import pytest

from recorder import AttemptWriter, InputError, TickRecord, read_attempt, read_records, read_tick_file
from recorder.run import file_name
from tests.support.logs import core_ticks, hit, make_meta, straight_drive, write_attempt, write_bare


def edit_lines(path, edit):
    path.write_bytes(b"".join(edit(path.read_bytes().splitlines(keepends=True))))


@pytest.fixture
def bare(tmp_path):
    return write_bare(tmp_path / "my route.jsonl", core_ticks((2, {}), (2, {"traffic_light_state": "Red"})))


def test_ticks_come_back_unrounded_with_line_n_as_tick_n(tmp_path):
    ticks = straight_drive([1 / 3] * 5, {2: {"collisions": [hit(2)]}})
    log = read_attempt(write_attempt(tmp_path / "a", ticks))
    assert list(read_records(log.tick_file)) == ticks
    assert log.ticks["line"].tolist() == log.ticks["tick"].tolist() == [1, 2, 3, 4, 5]
    assert (log.meta, log.end.ticks) == (make_meta(), 5)


def test_a_line_is_on_disk_as_soon_as_it_is_written(tmp_path):
    with AttemptWriter(tmp_path / "a", make_meta()) as writer:
        writer.write_tick(straight_drive([1.0])[0])
        assert len(read_attempt(tmp_path / "a").ticks) == 1


def test_an_attempt_is_never_overwritten(tmp_path):
    write_attempt(tmp_path / "a")
    with pytest.raises(FileExistsError):
        write_attempt(tmp_path / "a", [])
    assert len(read_attempt(tmp_path / "a").ticks) == 402


def test_nan_cannot_be_recorded():
    with pytest.raises(ValueError, match="finite"):
        TickRecord(tick=1, sim_time=0, ego_speed=0, route_completion=0, collision_impulse=float("nan"))


def test_a_torn_last_line_of_an_unfinished_attempt_is_dropped_with_a_notice(tmp_path):
    folder = write_attempt(tmp_path / "a", straight_drive([1.0] * 5), reason=None)
    edit_lines(folder / "ticks.jsonl", lambda lines: [*lines[:4], lines[4][:50]])
    log = read_attempt(folder)
    assert len(log.ticks) == 4
    assert "ticks.jsonl, line 5: dropped" in log.notices[0]


@pytest.mark.parametrize(
    ("finished", "edit", "problem"),
    [
        (True, lambda lines: lines[:4], "holds 4 ticks, but end.json says that there were 5"),
        (True, lambda lines: [*lines[:4], lines[4][:50]], "line 5: not JSON"),
        (False, lambda lines: [lines[0], b"\0\0\n", *lines[2:]], "line 2: not JSON"),
        (False, lambda lines: [lines[0], *lines[2:]], "line 2: expected tick 2"),
        (False, lambda lines: [*lines, lines[-1]], "line 6: tick 5 follows tick 5"),
    ],
)
def test_other_damage_is_an_error(tmp_path, finished, edit, problem):
    folder = write_attempt(tmp_path / "a", straight_drive([1.0] * 5))
    read_attempt(folder)  # the cache must not hide the damage
    if not finished:
        (folder / "end.json").unlink()
    edit_lines(folder / "ticks.jsonl", edit)
    with pytest.raises(InputError, match=f"ticks.jsonl.* {problem}"):
        read_attempt(folder)


def test_a_later_format_is_refused(tmp_path):
    meta = write_attempt(tmp_path / "a") / "meta.json"
    meta.write_text(json.dumps(json.loads(meta.read_text()) | {"format_version": 2}))
    with pytest.raises(InputError, match=r"meta\.json: format_version: .*upgrade"):
        read_attempt(meta.parent)


@pytest.mark.parametrize(
    "save",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.rstrip(),
        lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
        lambda data: data.replace(b'"Red"', b'"red"').replace(b'"Unknown"', b"null"),
        lambda data: data.replace(b'"Red"', b'"TrafficLightState.Red"'),
        lambda data: data.replace(b"{", '{"note": "größer", "lane": 3, '.encode()),
    ],
)
def test_a_bare_file_reads_the_same_however_it_was_saved(bare, save):
    clean = list(read_records(bare))
    bare.write_bytes(save(bare.read_bytes()))
    assert list(read_records(bare)) == clean
    assert read_tick_file(bare).notices == ()


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        (b'"collision_impulse"', b'"collision_impluse"', "line 1: lacks collision_impulse"),
        (b'"collision_impulse":null', b'"collision_impulse":NaN', "line 1: collision_impulse: .*finite"),
        (b'"route_completion":100.0', b'"route_completion":NaN', "line 4: route_completion"),
        (b'"Red"', b'"Purple"', "line 3: traffic_light_state: .*Purple"),
        (b'"sim_time":0.1,', b'"sim_time":0.01,', "line 2: sim_time 0.01 follows 0.05"),
        (b'"tick":2,', b'"tick":2,' + b" " * 2**20, "line 2: longer than the limit"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named(bare, old, new, problem):
    bare.write_bytes(bare.read_bytes().replace(old, new))
    with pytest.raises(InputError, match=f"my route.jsonl, {problem}"):
        read_tick_file(bare)


def test_only_a_last_line_without_its_newline_can_be_a_torn_one(bare):
    whole = bare.read_bytes()
    bare.write_bytes(whole[:-9])
    assert len(read_tick_file(bare).ticks) == 3
    bare.write_bytes(whole[:-2] + b",}\n")
    with pytest.raises(InputError, match="line 4: not JSON"):
        read_tick_file(bare)


def test_utf_16_is_refused_by_name(bare):
    bare.write_text(bare.read_text(), encoding="utf-16")
    with pytest.raises(InputError, match="not JSON in UTF-8"):
        read_tick_file(bare)


def test_a_changed_log_is_not_served_from_the_cache(bare):
    read_tick_file(bare)
    times = bare.stat()
    bare.write_bytes(bare.read_bytes().replace(b'"ego_speed":5.0', b'"ego_speed":6.0'))
    os.utime(bare, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert read_tick_file(bare).ticks["speed"].tolist() == [6] * 4


def test_a_damaged_or_unwritable_cache_only_costs_time(bare, tmp_path, monkeypatch):
    monkeypatch.setenv("TACHOGRAPH_CACHE", str(tmp_path / "cache"))
    read_tick_file(bare)
    (entry,) = (tmp_path / "cache" / "ticks").iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"\x14\x40", b"\x15\x40"))
    assert read_tick_file(bare).ticks["speed"].tolist() == [5] * 4
    monkeypatch.setenv("TACHOGRAPH_CACHE", str(bare))
    assert read_tick_file(bare).ticks["speed"].tolist() == [5] * 4


def test_any_route_id_gives_one_harmless_folder_name():
    names = {file_name(text) for text in ("a/../b", "a%2F..%2Fb", "é" * 300, "é" * 301)}
    assert len(names) == 4
    assert all(Path(name).name == name and len(name) < 255 for name in names)
