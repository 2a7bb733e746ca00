"""Starts an agent's process. It is run by its path, and loads `executor` under a name that no agent's module has."""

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
