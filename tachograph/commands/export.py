from pathlib import Path

from scoring.export import new_folder
from scoring.export.leaderboard import write_leaderboard
from scoring.export.parquet import write_parquet
from scoring.rule_sets import BENCH2DRIVE
from tachograph.commands.score import load
from tachograph.terminal import tell


def export(path: Path, format_name: str, out: Path, routes: Path | None) -> None:
    rules, write = ([BENCH2DRIVE.name], write_leaderboard) if format_name == "leaderboard" else ([], write_parquet)
    evaluation = load([path], rules, routes, None)
    with new_folder(out) as folder:
        notices = write(evaluation, folder)
    for line in (*notices, f"Wrote {out}"):
        tell(line)
