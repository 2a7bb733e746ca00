"""Who failed."""

import contextlib
import traceback
from collections.abc import Iterator


class ServerError(Exception):
    """The server, or our connection to it, failed. The message is one line."""


class AgentError(Exception):
    """The agent failed. The message may hold its traceback."""


class InvalidSensors(AgentError):
    """The message is one line."""


class Interrupted(Exception):
    """The run is being stopped."""


@contextlib.contextmanager
def blaming_the_agent() -> Iterator[None]:
    try:
        yield
    except (AgentError, Interrupted, ServerError, OSError):
        raise
    except Exception:
        raise AgentError(traceback.format_exc()) from None
