"""What `import tachograph` offers."""

# This comes first, so that our other packages are found before any of the user's that have their names.
import tachograph.commands  # noqa: F401

# isort: split
from executor.config import ConfigError
from executor.errors import ServerError
from executor.runner.collection_folder import Clip
from recorder import InputError
from tachograph.api.runs import RouteDone, RunResult, collect, run
from tachograph.api.scores import Comparisons, Scored, Scores, compare, score

__all__ = [
    "Clip",
    "Comparisons",
    "ConfigError",
    "InputError",
    "RouteDone",
    "RunResult",
    "Scored",
    "Scores",
    "ServerError",
    "collect",
    "compare",
    "run",
    "score",
]
