"""A caller's modules with the names of our packages are never replaced."""

import subprocess
import sys

import pytest

from tests.support.logs import record, write_results

SCORE = "import tachograph; print(tachograph.score('a.json')['bench2drive'].summary.driving_score)"


def script(folder, code, *files):
    write_results(folder / "a.json", record(1, 60))
    for name in files:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("OWNER = 'the caller'")
    (folder / "train.py").write_text(code)
    return subprocess.run([sys.executable, "train.py"], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("file", ["scoring.py", "simulator/__init__.py", "recorder/files.py"])
@pytest.mark.parametrize("first", ["", "import scoring; "])
def test_a_clash_is_named_with_a_way_on(tmp_path, file, first):
    last_line = script(tmp_path, first + SCORE, file).stderr.splitlines()[-1]
    assert (
        last_line.startswith(f"ImportError: your {tmp_path / file} has the same name") and "rename yours" in last_line
    )


def test_importing_tachograph_alone_leaves_the_callers_module_to_the_caller(tmp_path):
    assert script(tmp_path, "import tachograph, scoring; print(scoring.OWNER)", "scoring.py").stdout == "the caller\n"


def test_a_plain_folder_of_the_callers_goes_together_with_our_package(tmp_path):
    code = f"from scoring import reward; print(reward.OWNER); {SCORE}"
    assert script(tmp_path, code, "scoring/reward.py", "scenarios/town.xml").stdout == "the caller\n60.0\n"
