"""Every package raises `InputError` for a user's mistake. The functions here help to word its message."""

from collections.abc import Sequence

from pydantic import ValidationError

_MOST_LISTED_NAMES = 15
"""A message lists this many names, and only counts the rest."""


class InputError(ValueError):
    """Something the user supplied cannot be used. The message is one line that names the cause."""


def first_problem(error: ValidationError) -> str:
    """Returns the first thing that pydantic found wrong, in a few words."""
    problem = error.errors(include_url=False)[0]
    if problem["type"] == "json_invalid":
        return f"not JSON in UTF-8 ({problem['ctx']['error']})"
    field = ".".join(str(part) for part in problem["loc"])
    text = problem["msg"].removeprefix("Value error, ")
    if isinstance(problem["input"], str | int | float):
        text += f" (got {problem['input']!r:.60})"
    return f"{field}: {text}" if field else text


def some(names: Sequence[str]) -> str:
    """Returns the first names and the number of the rest, since a long list would swamp a message."""
    listed = ", ".join(names[:_MOST_LISTED_NAMES])
    if len(names) > _MOST_LISTED_NAMES:
        return f"{listed} and {len(names) - _MOST_LISTED_NAMES} more"
    return listed
