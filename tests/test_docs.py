"""The manual must keep up with the product."""

import re
from pathlib import Path

import pytest

from recorder import End, EndReason, Meta, TickRecord
from recorder.run import Run
from recorder.ticks import ActorsRecord
from scoring.rule_sets import Bench2DriveThresholds, CoreThresholds, read_rule_file

DOCS = Path(__file__).parent.parent / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def fields(model):
    schema = model.model_json_schema()
    return {name for part in (schema, *schema.get("$defs", {}).values()) for name in part.get("properties", ())}


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("log-format.md", set().union(*map(fields, (TickRecord, ActorsRecord, Meta, End, Run)))),
        ("log-format.md", {reason.value for reason in EndReason}),
        ("rules.md", fields(CoreThresholds) | fields(Bench2DriveThresholds)),
    ],
)
def test_every_name_is_documented(page, names):
    assert names - set(re.findall(r"\w+", (DOCS / page).read_text())) == set()


def test_the_python_example_runs():
    names = {}
    exec(blocks("scoring.md", "python")[0], names)
    assert names["total"].driving_score == 70


def test_the_example_rule_file_is_valid(tmp_path):
    (tmp_path / "rules.toml").write_text(blocks("scoring.md", "toml")[0])
    assert read_rule_file(tmp_path / "rules.toml").factor("collisions_vehicle") == 0.8
