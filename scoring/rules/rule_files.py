"""Users derive rule sets of their own from a built-in one, in TOML files that are read here."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import tomli
from pydantic import Field, ValidationError

from recorder import InputError
from recorder.errors import first_problem
from recorder.files import read_limited
from scoring.rules.rule_sets import RULE_SETS, RuleSet
from scoring.rules.score import StrictModel

_MAX_RULE_FILE_MIB = 1
"""A larger rule file is refused unread."""


class _RuleFile(StrictModel):
    """A rule file names a built-in rule set, and the coefficients and thresholds that it changes."""

    base: Literal[tuple(RULE_SETS)]  # type: ignore[valid-type]
    coefficients: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    thresholds: dict[str, Any] = Field(default_factory=dict)


def find_rule_set(name: str) -> RuleSet:
    """Returns the built-in rule set of that name, or else the one in the rule file at that path."""
    if name.lower() in RULE_SETS:
        return RULE_SETS[name.lower()]
    if not Path(name).is_file():
        raise InputError(f"{name}: not a rule set; give {', '.join(RULE_SETS)} or a TOML file")
    return read_rule_file(Path(name))


def read_rule_file(path: Path) -> RuleSet:
    """Returns the rule set that a file describes. It is named by the file's name and the start of its SHA-256."""
    data = read_limited(path, _MAX_RULE_FILE_MIB)
    try:
        file = _RuleFile.model_validate(tomli.loads(data.decode()))
        base = RULE_SETS[file.base]
        thresholds = base.thresholds.model_validate(file.thresholds)
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from None
    except (tomli.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not TOML in UTF-8: {error}") from None
    known = base.coefficients()
    factors = {**base.factors}
    weights = {**base.weights}
    for name, value in file.coefficients.items():
        if name not in known:
            raise InputError(f"{path}: {file.base} has no coefficient {name}; it has {', '.join(known)}")
        if value > 1 and name not in weights:
            raise InputError(f"{path}: coefficients.{name} is a factor, and must be less than or equal to 1")
        if name in weights:
            weights[name] = value
        else:
            factors[name] = value
    name = f"{path.name}@{hashlib.sha256(data).hexdigest()[:12]}"
    return replace(base, name=name, base=base, thresholds=thresholds, factors=factors, weights=weights)
