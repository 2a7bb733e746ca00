"""The Python interface consists of these names, which `import tachograph` offers."""

from tachograph.name_clashes import refuse_clashes

# This comes first, since the imports below could otherwise find the caller's modules, or hide them.
refuse_clashes()

from executor.config import ConfigError
from executor.errors import ServerError
from executor.runner.collection_folder import Clip
from recorder import InputError
from tachograph.api.runs import RouteDone, RunResult, collect, run
from tachograph.api.scores import Comparisons, RuleSetScores, Scores, compare, score

__all__ = [
    "Clip",
    "Comparisons",
    "ConfigError",
    "InputError",
    "RouteDone",
    "RuleSetScores",
    "RunResult",
    "Scores",
    "ServerError",
    "collect",
    "compare",
    "run",
    "score",
]
