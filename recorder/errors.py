"""The error that every package raises for a user's mistake."""

from collections.abc import Sequence

from pydantic import ValidationError

_LISTED = 15


class InputError(ValueError):
    """Something the user supplied cannot be used. The message is one line that names the cause."""


def first_problem(error: ValidationError) -> str:
    """The first thing that pydantic found wrong, in a few words."""
    problem = error.errors(include_url=False)[0]
    if problem["type"] == "json_invalid":
        return f"not JSON in UTF-8 ({problem['ctx']['error']})"
    field = ".".join(str(part) for part in problem["loc"])
    text = problem["msg"].removeprefix("Value error, ")
    if isinstance(problem["input"], str | int | float):
        text += f" (got {problem['input']!r:.60})"
    return f"{field}: {text}" if field else text


def some(names: Sequence[str]) -> str:
    """A list for a message, which a long one would swamp."""
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED} more" if len(names) > _LISTED else "")
