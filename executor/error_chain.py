"""Reads an exception together with those that led to it, since libraries and agents wrap one error in another.

The agent's process uses this module too, so it must work on Python 3.7.
"""

from __future__ import annotations


def messages_of(error: BaseException) -> list[str]:
    """Returns the lines of each exception's type and message, also of those that `raise ... from None` hides."""
    chain = [error]
    lines = []
    for each in chain:
        grouped = getattr(each, "exceptions", None)
        earlier = [each.__cause__, each.__context__, *(grouped if isinstance(grouped, tuple) else ())]
        for other in earlier:
            if isinstance(other, BaseException) and all(other is not known for known in chain):
                chain.append(other)
        lines += f"{type(each).__name__}: {each}".splitlines()
    # A message may quote a traceback. Its indented lines are source code, which says nothing of what went wrong.
    return [line for line in lines if not line.startswith(" ")]
