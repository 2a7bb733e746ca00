"""Small route files for the `run` command, and what it leaves behind."""

from recorder.reader import read_end
from recorder.run import attempts
from tests.support.commands import wait_until

SHORT = '<position x="40" y="5.25" z="0"/><position x="70" y="5.25" z="0"/>'
LONG = '<position x="-310" y="5.25" z="0"/><position x="450" y="5.25" z="0"/>'


def route_file(folder, *routes, town="Tachoville", name="routes.xml"):
    """Takes (id, positions) pairs."""
    weather = '<weathers><weather route_percentage="0" cloudiness="40"/></weathers>'
    text = "".join(f'<route id="{n}" town="{town}"><waypoints>{p}</waypoints>{weather}</route>' for n, p in routes)
    (folder / name).write_text(f"<routes>{text}</routes>")
    return folder / name


def run(routes, out, *options, agent="blind", port=None, server=("--embedded",), workers=1):
    """With `workers=None` their number is left free, and so depends on how busy the other tests keep the host."""
    server = ("--server", f"127.0.0.1:{port}") if port else server
    count = ("--workers", str(workers)) if workers else ()
    return "run", routes, "--agent", agent, "--out", out, *server, *count, *options


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wait_for_ticks(out, attempt=1):
    path = out / f"RouteScenario_1_rep0/attempt_{attempt:03d}/ticks.jsonl"
    wait_until(lambda: path.exists() and path.stat().st_size > 100_000)
    return path.parent


def ends(out, route=1):
    return [read_end(attempt) for attempt in attempts(out / f"RouteScenario_{route}_rep0")]


def reasons(out, route=1):
    return [end and end.reason.value for end in ends(out, route)]
