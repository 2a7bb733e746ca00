import importlib.util
from pathlib import Path

from recorder import InputError
from scoring.export import new_folder
from scoring.export.leaderboard import write_leaderboard
from scoring.rule_sets import BENCH2DRIVE
from tachograph.commands.score import load
from tachograph.terminal import tell


def export(path: Path, format_name: str, out: Path, routes: Path | None) -> None:
    rules, write = [BENCH2DRIVE.name], write_leaderboard
    if format_name == "parquet":
        if importlib.util.find_spec("pyarrow") is None:
            raise InputError("--format parquet needs pyarrow; run pip install pyarrow, or install the extra [parquet]")
        from scoring.export.parquet import write_parquet

        rules, write = [], write_parquet
    evaluation = load([path], rules, routes, None)
    with new_folder(out) as folder:
        notices = write(evaluation, folder)
    for line in (*notices, f"Wrote {out}"):
        tell(line)
