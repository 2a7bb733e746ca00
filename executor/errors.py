"""The executor's exceptions, each of which says who failed: the server, the agent, a scenario or the executor."""

import contextlib
import traceback
from collections.abc import Iterator, Sequence

from executor.error_chain import messages_of
from recorder import EndReason, InputError
from recorder.attempt import Failure

_LONGEST_CAUSE = 500
"""A failure's cause is cut to this many characters."""


class ServerError(Exception):
    """The server, or our connection to it, failed. The message is one line."""


class Meddling(ServerError):
    """Another client did something to the world that would make the log untrue. The message says what it did."""


class Interrupted(Exception):
    """The run is being stopped."""


class RunChanged(InputError):
    """The agent, or something else that decides the drive, is not what the run's results came from."""


class CodeError(Exception):
    """Code failed, and the server did not. Unless a subclass says whose, the code is the executor's own."""

    reason = EndReason.EXECUTOR_FAILED

    def __init__(self, cause: str, details: str = "", place: str | None = None, messages: Sequence[str] = ()) -> None:
        """Describes the failure, with its cause on one line.

        `messages` are the lines that may tell why: those of its exceptions or its fate, and its last output.
        """
        super().__init__(cause, details, place)
        self.messages = messages
        self.failure = Failure(cause=" ".join(cause.split())[:_LONGEST_CAUSE], details=details, place=place)

    def __str__(self) -> str:
        return f"{self.failure.cause}\n{self.failure.details}".rstrip()

    @classmethod
    def of(cls, error: BaseException) -> "CodeError":
        """Returns an error of this class that describes another exception, with its traceback."""
        last = traceback.extract_tb(error.__traceback__)[-1]
        details = "".join(traceback.format_exception(error))
        return cls(
            f"{type(error).__name__}: {error}", details, f"{last.filename}, line {last.lineno}", messages_of(error)
        )


class ScenarioError(CodeError):
    """A scenario's script, or the traffic, failed."""

    reason = EndReason.SCENARIO_FAILED


class Drifted(CodeError):
    """A branch's world is too far from its source's log to be the same situation."""

    reason = EndReason.DRIFTED


class AgentError(CodeError):
    """The agent failed."""

    reason = EndReason.AGENT_CRASHED


class InvalidSensors(AgentError):
    """The agent asks for sensors that its track does not allow."""

    reason = EndReason.SENSORS_INVALID


class AgentKilled(AgentError):
    """The agent's host ended it, or had no memory for it."""

    reason = EndReason.AGENT_KILLED


@contextlib.contextmanager
def blaming(culprit: type[CodeError]) -> Iterator[None]:
    """Turns an exception in the block into a `culprit`, unless it already says who failed."""
    try:
        yield
    except (CodeError, Interrupted, ServerError, RunChanged):
        raise
    except Exception as error:
        raise culprit.of(error) from None
