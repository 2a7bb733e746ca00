import shlex
from pathlib import Path

from executor.config import RunConfig
from executor.runner.run_folder import RunFolder
from tachograph.commands.report import report
from tachograph.commands.run import drive
from tachograph.commands.score import score
from tachograph.terminal import tell

ROUTES = Path(__file__).parent.parent / "demo" / "routes.xml"


def demo(out: Path) -> None:
    drive(RunFolder(RunConfig(routes=ROUTES, agent="expert", out=out, embedded=True, video=("chase",))))
    score([out])
    tell(f"The logs are in {out}. Try: tachograph explain {shlex.quote(str(max(out.glob('RouteScenario_*'))))}")
    report([out], out / "report.html")
