"""One run never mixes two agents."""

import os
import shutil

import pytest

from executor.identity import digests
from tests.support.agents import before
from tests.support.commands import refusal, scores, succeeds, tachograph
from tests.support.runs import reasons

BRIEFLY = "--tick-cap", 2
ENSEMBLE = before("setup", '[path.read_text() for path in Path(arguments[0].split("+")[0]).glob("*.pth")]')


def write(path, text="first"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def test_weights_that_the_configuration_names(tmp_path, drive):
    weights = write(tmp_path / "model.pth")
    succeeds(*drive(*BRIEFLY, "--agent-config", weights))
    assert "different agent configuration" in refusal(*drive(*BRIEFLY))
    assert "different use of SAVE_PATH" in refusal(*drive(*BRIEFLY, "--agent-config", weights, "--no-save-path"))
    write(weights, "second")
    problem = "different version of the agent's files (file model.pth has changed)"
    assert problem in refusal(*drive(*BRIEFLY, "--agent-config", weights))


@pytest.mark.parametrize("added", [ENSEMBLE, ""], ids=["read by Python", "read by native code"])
def test_weights_in_a_folder(tmp_path, drive, added):
    first, command = write(tmp_path / "model/1.pth"), drive(*BRIEFLY, "--agent-config", "model", added=added)
    succeeds(*command)
    write(tmp_path / "model/training.log")
    os.utime(first, (0, 0))
    succeeds(*command)
    second = write(tmp_path / "model/2.pth")
    assert "files model/*.pth has changed" in refusal(*command)
    second.unlink()
    write(first, "other")
    assert "file model/1.pth has changed" in refusal(*command)


@pytest.mark.parametrize(
    ("path", "values"),
    [('os.environ["CHECKPOINT"]', ["a.txt", "copy/a.txt", "b.txt"]), ('os.getenv("CHECKPOINT") + ".txt"', "acb")],
    ids=["a path", "part of a name"],
)
def test_weights_that_a_variable_names_may_move_but_not_change(tmp_path, drive, path, values):
    for name, text in ("a.txt", "a"), ("copy/a.txt", "a"), ("c.txt", "a"), ("b.txt", "b"):
        write(tmp_path / name, text)
    command = drive(*BRIEFLY, added=before("setup", f"open({path}).close()"))
    found = [tachograph(*command, env=os.environ | {"CHECKPOINT": value}) for value in values]
    assert [result.returncode for result in found] == [0, 0, 1]
    assert "${CHECKPOINT}" in found[2].stderr


def test_weights_that_are_overwritten_during_the_run_stop_it_before_the_next_attempt(tmp_path, drive):
    latest = write(tmp_path / "latest.pth")
    training = before("run_step", 'os.system("echo second > latest.pth")')
    command = drive(*BRIEFLY, routes=2, added=before("setup", 'open("latest.pth").close()') + training)
    result = tachograph(*command)
    assert (result.returncode, "file latest.pth has changed" in result.stderr) == (1, True)
    assert [reasons(tmp_path / "run", n) for n in (1, 2)] == [["tick_cap"], []]
    write(latest)
    succeeds(*command)


def test_imported_code(tmp_path, drive):
    helper = write(tmp_path / "first/planner.py", "GAIN = 1")
    write(tmp_path / "second/planner.py", "GAIN = 2")
    added = before("setup", 'assert route == "1" or Path("go").exists()') + before("run_step", "import planner")
    command = drive(*BRIEFLY, routes=2, added=added)
    assert tachograph(*command, "--agent-path", helper.parent).returncode == 3
    write(tmp_path / "go")
    assert "module planner has changed" in tachograph(*command, "--agent-path", tmp_path / "second").stderr
    assert scores(tmp_path / "run")["core"]["summary"]["routes_missing"] == ["2"]
    write(helper, "GAIN = 30")
    assert "module planner has changed" in refusal(*command, "--agent-path", helper.parent)


def test_files_that_the_agent_writes_are_not_part_of_it(tmp_path, drive):
    write(tmp_path / "count.txt", "")
    added = before("setup", 'self.count = Path("count.txt").read_text()')
    added += before("run_step", 'os.system(f"echo {route} > frame.png"); open("frame.png").close()')
    added += before("destroy", 'Path("count.txt").write_text(self.count + "x")')
    command = drive(*BRIEFLY, "--agent-config", "count.txt", routes=3, added=added)
    succeeds(*command)
    succeeds(*command)
    assert (tmp_path / "count.txt").read_text() == "xxx"


def test_the_plans_spacing(tmp_path, drive):
    base = """
from _tachograph_host.stand_ins import autonomous_agent as ours
Track = ours.Track
class AutonomousAgent(ours.AutonomousAgent):
    _plan_spacing_m = 200
"""
    (fork := tmp_path / "fork/leaderboard/autoagents").mkdir(parents=True)
    write(fork / "autonomous_agent.py", base)
    command = drive(*BRIEFLY, routes=2, added=before("setup", 'assert route == "1"'))
    assert tachograph(*command, env=os.environ | {"PYTHONPATH": str(tmp_path / "fork")}).returncode == 3
    result = tachograph(*command, "--agent-path", tmp_path / "fork")
    assert "different plan spacing in metres (50.0, not 200.0)" in result.stderr


def test_shards_with_other_weights_are_not_pooled(tmp_path, drive):
    for shard in 1, 2:
        write(tmp_path / "model/1.pth", str(shard))
        succeeds(*drive(*BRIEFLY, "--agent-config", "model", "--routes-subset", shard, routes=2, added=ENSEMBLE))
        shutil.move(tmp_path / "run", tmp_path / f"shard {shard}")
    assert "differ in their file model/1.pth" in refusal("score", tmp_path / "shard 1", tmp_path / "shard 2")


def test_large_weights_are_read_again_only_when_they_have_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "_SETTLED_NS", -(10**9))
    weights, reads = write(tmp_path / "model.pth", "a" * 2**20), []
    first = digests.file_digest([weights], lambda: reads.append(1))
    digests._known.clear()
    assert (digests.file_digest([weights], lambda: reads.append(1)), len(reads)) == (first, 1)
    state = weights.stat()
    while weights.stat().st_ctime_ns == state.st_ctime_ns:
        write(weights, "b" * 2**20)
        os.utime(weights, ns=(state.st_atime_ns, state.st_mtime_ns))
    assert digests.file_digest([weights]) != first
