"""`tachograph table` puts runs and result files side by side, and ranks those that were driven alike."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from recorder import InputError
from scoring.comparison.ranking import RankedRow, rank
from scoring.conditions import SEED, Use, differences
from scoring.evaluation import Evaluation
from scoring.reading.sources import find_sources, repetition_folders
from tachograph.api.loading import Selection, load, load_sides
from tachograph.display import table as table_formats
from tachograph.display import terminal
from tachograph.display.names import distinct_names

_WRITERS = {"csv": table_formats.as_csv, "markdown": table_formats.as_markdown, "latex": table_formats.as_latex}


def table(paths: Sequence[Path], format_name: str, **given: Any) -> None:
    """Prints a row for each path, or with `--as-repetitions` for each group of seeds, in that format."""
    selection = Selection(**given)
    if len(selection.rules) > 1:
        raise InputError("a table is under one rule set, so give --rules once")
    names = dict(zip(paths, distinct_names(paths), strict=True))
    groups = _by_seed(paths, selection) if selection.as_repetitions else [[path] for path in paths]
    row_names = [_joint_name([names[path] for path in group]) for group in groups]
    named = list(zip(row_names, load_sides(groups, selection), strict=True))
    for name, evaluation in named:
        for notice in evaluation.notices:
            terminal.tell(f"{name}: {notice}")
    ranking = rank(named)
    rows = ranking.rows
    if format_name in _WRITERS:
        print(_WRITERS[format_name](ranking), end="")
    else:
        terminal.show(terminal.table(*table_formats.section(rows)), "", *table_formats.legend(ranking))
    for row in rows:
        unavailable = row.summary.unavailable
        reasons = [f"{figure}, since {why}" for figure, why in unavailable.items() if _is_shown(figure, rows)]
        if reasons:
            terminal.tell(f"{row.name}: unavailable: {'; '.join(reasons)}")


def _is_shown(figure: str, rows: Sequence[RankedRow]) -> bool:
    """Returns whether some row has that figure, so that a row without it needs an explanation."""
    return any(row.summary.abilities is not None and figure not in row.summary.unavailable for row in rows)


def _by_seed(paths: Sequence[Path], selection: Selection) -> list[list[Path]]:
    """Groups the runs that differ only in their seed. Result files do not say, and group only among themselves."""
    runs = {path: find_sources([path]).runs for path in paths}
    if not any(runs.values()) and all(repetition_folders(path) == [path] for path in paths):
        return [list(paths)]
    alone = {path: load([path], replace(selection, as_repetitions=False)) for path in paths if len(runs[path]) == 1}
    groups: list[list[Path]] = []
    for path in paths:
        alike = (each for each in groups if {path, each[0]} <= alone.keys() and _are_seeds(alone[each[0]], alone[path]))
        if group := next(alike, None):
            group.append(path)
        else:
            groups.append([path])
    return groups


def _are_seeds(first: Evaluation, second: Evaluation) -> bool:
    """Returns whether one run could have continued the other, but for its seed."""
    found = differences(first.conditions, second.conditions, Use.RESUME)
    return all(each.aspect is SEED for each in found) and set(first.route_ids()) == set(second.route_ids())


def _joint_name(names: Sequence[str]) -> str:
    """Returns one name for the runs of a row, such as `seed{1,2}` for `seed1` and `seed2`."""
    start = os.path.commonprefix(list(names))  # noqa: RUF071 - these are names, not paths
    return names[0] if len(names) == 1 else f"{start}{{{','.join(name.removeprefix(start) for name in names)}}}"
