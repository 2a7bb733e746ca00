"""Run by its path. It loads this package under a name that no agent's module has."""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    spec = importlib.util.spec_from_file_location("_tachograph_host", here / "__init__.py")
    assert spec is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    fd, signals_fd, journal = sys.argv[1:]
    del sys.argv[1:]
    importlib.import_module(f"{spec.name}.serving").serve(int(fd), int(signals_fd), journal)
