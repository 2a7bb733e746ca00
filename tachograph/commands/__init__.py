"""What each command does. `cli` imports these only when they run, to keep start-up quick."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))  # the user may have an `executor` too
import executor.own_packages  # noqa: F401

del sys.path[0]
