import json
import os
import pickle
import pty
import re
import select
import subprocess
import termios
from pathlib import Path

import pytest

import tachograph
from recorder import read_attempt, read_records
from tests.support.agents import PYTHON, SAMPLES, before
from tests.support.commands import TACHOGRAPH, Marked, refusal, succeeds
from tests.support.runs import SHORT, ends, route_file, run

pytestmark = pytest.mark.slow

PROJECT = Path(__file__).parents[2]
GPS_AGENT = SAMPLES / "gps_agent.py"


def read_until(terminal, text):
    seen = ""
    while text not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096).decode()
    return seen


def test_a_breakpoint_has_the_terminal_for_as_long_as_it_likes_and_the_drive_is_no_result(port, tmp_path):
    (agent := tmp_path / "agent.py").write_text(
        GPS_AGENT.read_text() + before("run_step", "tick == 7 and breakpoint()")
    )
    out = tmp_path / "run"
    command = run(route_file(tmp_path, (1, SHORT)), out, *PYTHON, agent=agent, port=port)
    ours, theirs = pty.openpty()
    modes = termios.tcgetattr(theirs)
    debugging = [*TACHOGRAPH, *command, "--debug", "--agent-timeout", 0.5, "--tick-timeout", 0.5]
    with Marked(debugging, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            read_until(ours, "(Pdb)")
            os.write(ours, b"p time.sleep(1.5) or tick * 6\n")
            read_until(ours, "42")
            os.write(ours, b"continue\n")
            read_until(ours, "No result: driven with --debug")
            assert process.wait(60) == 3
        finally:
            process.kill_all()
    assert termios.tcgetattr(theirs) == modes
    assert [(end.reason.value, end.debugged) for end in ends(out)] == [("goal", True)]
    assert tachograph.score(out)["core"].summary.routes_scored == 0

    agent.write_text(GPS_AGENT.read_text())
    succeeds(*command)
    assert tachograph.score(out)["core"].summary.driving_score == 100
    assert "does not go with --slurm" in refusal(*run(tmp_path / "routes.xml", out, "--debug", "--slurm", agent=agent))
    assert "--debug goes with an agent's .py file" in refusal(*run(tmp_path / "routes.xml", out, "--debug"))


def test_leaving_the_debugger_ends_the_drive_without_a_traceback(port, tmp_path):
    (agent := tmp_path / "agent.py").write_text(GPS_AGENT.read_text() + before("run_step", "breakpoint()"))
    command = run(route_file(tmp_path, (1, SHORT)), tmp_path / "run", *PYTHON, "--debug", agent=agent, port=port)
    ours, theirs = pty.openpty()
    with Marked([*TACHOGRAPH, *command], stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            read_until(ours, "(Pdb)")
            os.write(ours, b"q\n")
            told = read_until(ours, "To score it")
            assert process.wait(60) == 3
        finally:
            process.kill_all()
    assert "No result: driven with --debug" in told
    assert "Traceback" not in told


def test_the_manuals_notebook_gets_the_drives_controls_from_the_saved_inputs(source, port, tmp_path):
    (tmp_path / "my_agent.py").write_text(GPS_AGENT.read_text())
    options = "--agent", tmp_path / "my_agent.py", "--server", f"127.0.0.1:{port}", "--save-inputs", *PYTHON
    succeeds("branch", source / "RouteScenario_3_rep0", "--out", tmp_path / "runs/look", "--before", 1, *options)
    attempt = tmp_path / "runs/look/RouteScenario_3_rep0/attempt_001"
    (example,) = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/debugging.md").read_text(), re.DOTALL)
    # The agent's own interpreter, which need not have Tachograph.
    example = example.replace("from tachograph import", "from executor.agents.host.notebook import")
    example = example.replace("gps_agent.py", "my_agent.py")
    script = f"{example}\nimport json; print(json.dumps(agent.notes['steps']))"
    environment = os.environ | {"PYTHONPATH": str(PROJECT)}
    ran = subprocess.run([PYTHON[1], "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    _, *printed, steps = ran.stdout.splitlines()
    replayed = {int(tick): tuple(map(float, pedals)) for tick, *pedals in map(str.split, printed)}
    driven = [tick for tick in read_records(attempt / "ticks.jsonl") if tick.detail.driver is None]
    assert len(replayed) == 40 + len(driven)
    for tick in driven:
        control = tick.detail.requested_control
        assert replayed[tick.tick] == (control.throttle, control.steer, control.brake)
    in_the_drive = json.loads((attempt / "agent/notes.json").read_text())["steps"]
    assert [(time, place) for time, _, place in json.loads(steps)] == [(time, place) for time, _, place in in_the_drive]


def test_every_kind_of_sensor_is_kept_as_the_agent_got_it_also_on_the_tick_of_a_crash(port, tmp_path):
    spoil = """
    def run_step(self, input_data, timestamp):
        import pickle
        Path(os.environ["SAVE_PATH"], f"{round(timestamp * 20)}.pickle").write_bytes(pickle.dumps(input_data))
        input_data["camera 0"][1][:] = 0
        assert timestamp < 0.12
        return carla.VehicleControl()
"""
    text = (SAMPLES / "rig_agent.py").read_text().replace("1600", "160").replace("900", "90")
    (tmp_path / "agent.py").write_text(text + spoil)
    options = "--track", "MAP", "--save-inputs"
    succeeds(*run(route_file(tmp_path, (1, SHORT)), tmp_path / "run", *options, agent=tmp_path / "agent.py", port=port))
    attempt = tmp_path / "run/RouteScenario_1_rep0/attempt_001"
    inputs = tachograph.load_inputs(attempt.parent)
    assert (inputs.ticks, len(read_attempt(attempt).ticks)) == ([1, 2, 3], 2)
    for tick in inputs:
        given = pickle.loads((attempt / f"agent/{tick.tick}.pickle").read_bytes())
        assert list(tick.input_data) == list(given)
        for name, (frame, value) in given.items():
            assert tick.input_data[name][0] == frame
            assert described(tick.input_data[name][1]) == described(value)
    assert "map" in inputs.at(1).input_data
    with pytest.raises(ValueError, match="holds ticks 1 to 3, and not tick 4"):
        inputs.at(4)
    (attempt / "inputs/tick-00002.npz").write_bytes(b"PK\3\4")
    with pytest.raises(ValueError, match=r"tick-00002\.npz: is damaged"):
        inputs.at(2)
    with pytest.raises(tachograph.InputError, match="holds no saved inputs"):
        tachograph.load_inputs(tmp_path)


def described(value):
    if isinstance(value, dict):
        return {key: (type(each), each) for key, each in value.items()}
    return value.dtype, value.shape, value.tobytes()
