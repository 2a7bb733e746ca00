"""`tachograph demo` drives the bundled routes on the embedded server, so it needs no CARLA server and no GPU."""

import shlex
from pathlib import Path

from executor.config import RunConfig
from tachograph.api.runs import start
from tachograph.commands.report import report
from tachograph.commands.score import score
from tachograph.display.progress import ProgressDisplay
from tachograph.display.terminal import tell

ROUTES = Path(__file__).parent.parent / "demo" / "routes.xml"


def demo(out: Path) -> None:
    """Lets the expert drive the bundled routes into `out`, prints the scores, and writes a report there."""
    with ProgressDisplay() as display:
        start(RunConfig(routes=ROUTES, agent="expert", out=out, embedded=True, video=("chase",)), display)
    score([out])
    tell(f"The logs are in {out}. Try: tachograph explain {shlex.quote(str(max(out.glob('RouteScenario_*'))))}")
    report([out], out / "report.html")
