"""This file is run by its path. It loads the `executor` package under a name that no module of an agent has."""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    spec = importlib.util.spec_from_file_location("_tachograph_executor", here.parents[1] / "__init__.py")
    assert spec is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    fd, signals_fd, journal = sys.argv[1:]
    del sys.argv[1:]
    importlib.import_module(f"{spec.name}.agents.host.serving").serve(int(fd), int(signals_fd), journal)
