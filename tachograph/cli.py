"""The commands and their options."""

import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

_PATH = click.Path(path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="carla-tachograph")
def cli() -> None:
    """Drives routes in CARLA, records every tick, and scores afterwards."""


_maps = click.option("--maps", type=_FOLDER, help="Folder with .xodr or .xodr.gz towns, or a CARLA installation.")
_routes = click.option("--routes", type=_PATH, help="The full route list. Routes without a result score 0.")
_rules = click.option(
    "--rules", multiple=True, metavar="NAME", help="core, bench2drive or a TOML rule file. May be repeated."
)


@cli.command()
@click.option("--out", type=_PATH, help="Run folder.  [default: a new one under runs/]")
def demo(out: Path | None) -> None:
    """Drive the bundled routes in the bundled town, and score them."""
    from tachograph.commands.run import demo

    demo(out or Path("runs", time.strftime("demo-%Y%m%d-%H%M%S")))


@cli.command()
@click.argument("routes", type=_PATH)
@click.option("--agent", required=True, help="A built-in agent: expert or blind.")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="Run folder.")
@click.option("--server", metavar="HOST:PORT", help="Use a running CARLA server.")
@click.option("--embedded", is_flag=True, help="Use Tachograph's own server, which is not Unreal.")
@_maps
@click.option("--routes-subset", metavar="IDS", help="Ids and ranges in file order, such as 1711,1790-1825.")
@click.option("--repetitions", type=click.IntRange(1, 1000), default=1, show_default=True)
@click.option("--seed", type=int, default=0, show_default=True, help="Decides the traffic.")
@click.option("--workers", type=click.IntRange(1, 256), default=1, show_default=True, help="Routes to drive at once.")
@click.option("--tick-cap", type=click.IntRange(0), default=4000, show_default=True, help="0 lifts it.")
@click.option(
    "--timeout",
    type=click.FloatRange(0.1, 1e6),
    default=300.0,
    show_default=True,
    help="Seconds to wait for the server.",
)
def run(routes: Path, server: str | None, embedded: bool, maps: Path | None, **options: Any) -> None:
    """Drive and record the routes of a file. The same command again resumes."""
    if embedded == (server is not None):
        raise click.UsageError("give either --server HOST:PORT or --embedded")
    if maps and not embedded:
        raise click.UsageError("--maps goes with --embedded; another server has its own towns")
    if options["workers"] > 1 and not embedded:
        raise click.UsageError("--workers goes with --embedded, since each worker needs a server of its own")
    from tachograph.commands.run import run

    run(routes, server, maps, **options)


@cli.command()
@click.argument("paths", nargs=-1, required=True, type=_PATH)
@_rules
@_routes
@_maps
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, keyed by rule set.")
def score(
    paths: tuple[Path, ...], rules: tuple[str, ...], routes: Path | None, maps: Path | None, as_json: bool
) -> None:
    """Score run folders, attempts, bare .jsonl tick files or leaderboard result files."""
    from tachograph.commands.score import score

    score(paths, rules, routes, maps, as_json)


@cli.command()
@click.argument("attempt", type=_PATH)
@_rules
def explain(attempt: Path, rules: tuple[str, ...]) -> None:
    """Show why a route ended, and trace each lost point to a line of its log."""
    from tachograph.commands.explain import explain

    explain(attempt, rules)


@cli.command()
@click.argument("path", type=_PATH)
@click.option("--format", "format_name", required=True, type=click.Choice(["leaderboard", "parquet"]))
@click.option("--out", required=True, type=_PATH, help="A new or empty folder.")
@_routes
def export(path: Path, format_name: str, out: Path, routes: Path | None) -> None:
    """Write results for the official tools, or tick and route tables."""
    from tachograph.commands.export import export

    export(path, format_name, out, routes)


@cli.command()
@click.option("--port", type=click.IntRange(0, 65534), default=2000, show_default=True, help="0 picks a free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The server has no authentication.")
@_maps
@click.option("--carla-version", help="The client version to speak.  [default: the installed one]")
@click.option(
    "--collision-delay", type=click.IntRange(0), default=0, help="Send collision events this many frames late."
)
@click.option("--control-delay", type=click.IntRange(0, 100), default=0, help="Apply controls this many frames late.")
@click.option(
    "--sensor-delay", type=click.FloatRange(0, 1e6), default=0, help="Delay each sensor message by up to this many ms."
)
@click.option("--fail", metavar="HOW@WHEN", help="Fail on purpose, as in exit@boot, freeze@load2, fall@100 or nan@100.")
@click.option(
    "--gains",
    type=click.FloatRange(0.1, 10),
    nargs=3,
    default=(1.0, 1.0, 1.0),
    metavar="THROTTLE BRAKE STEER",
    help="Scale how vehicles respond.",
)
def serve(**options: Any) -> None:
    """Run the embedded server alone. It also listens on the next port."""
    from tachograph.commands.serve import serve

    serve(**options)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(cli.main(prog_name="tachograph", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(" ".join(error.format_message().split()), error.exit_code)
    except click.Abort:
        _fail("interrupted", 130)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        from executor.errors import ServerError
        from recorder import InputError
        from simulator.errors import Refusal

        if not isinstance(error, InputError | ServerError | Refusal):
            raise
        _fail(str(error))


def _fail(message: str, status: int = 1) -> NoReturn:
    from tachograph.terminal import tell

    tell(f"tachograph: {message}")
    sys.exit(status)
