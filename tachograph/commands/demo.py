import shlex
from pathlib import Path

from executor.runner.request import Hosting, Request
from executor.servers.launched import Embedded
from scenarios.route_file import read_route_file
from tachograph.commands.report import report
from tachograph.commands.run import drive
from tachograph.commands.score import score
from tachograph.terminal import tell

ROUTES = Path(__file__).parent.parent / "demo" / "routes.xml"


def demo(out: Path) -> None:
    drive(Request(read_route_file(ROUTES), "expert", out, Hosting((Embedded(),))))
    score([out])
    tell(f"The logs are in {out}. Try: tachograph explain {shlex.quote(str(min(out.glob('RouteScenario_*'))))}")
    report([out], out / "report.html")
