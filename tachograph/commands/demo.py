import shlex
from pathlib import Path

from executor.config import RunConfig
from tachograph.api.runs import start
from tachograph.commands.report import report
from tachograph.commands.score import score
from tachograph.display.progress import Display
from tachograph.display.terminal import tell

ROUTES = Path(__file__).parent.parent / "demo" / "routes.xml"


def demo(out: Path) -> None:
    with Display() as display:
        start(RunConfig(routes=ROUTES, agent="expert", out=out, embedded=True, video=("chase",)), display)
    score([out])
    tell(f"The logs are in {out}. Try: tachograph explain {shlex.quote(str(max(out.glob('RouteScenario_*'))))}")
    report([out], out / "report.html")
