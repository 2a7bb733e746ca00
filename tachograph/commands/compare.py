import dataclasses
import json
from pathlib import Path
from typing import Any

from tachograph.api.scores import compare
from tachograph.compare_tables import show_comparison
from tachograph.terminal import tell


def compare_paths(a: Path, b: Path, as_json: bool, **options: Any) -> None:
    found = compare(a, b, **options)
    for notice in found.notices:
        tell(notice)
    if as_json:
        further = {"parting": found.parting and dataclasses.asdict(found.parting)}
        print(json.dumps({name: dataclasses.asdict(each) | further for name, each in found.items()}, indent=2))
    else:
        show_comparison((a, b), found.sides, found, found.parting)
