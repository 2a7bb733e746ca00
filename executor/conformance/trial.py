"""Tries one assumption in a freshly loaded town."""

from collections.abc import Callable

from executor.conformance import assumptions
from executor.conformance.ground import ProvingGround
from executor.drive.session import Session


def try_assumption(session: Session, name: str, town: str | None, heartbeat: Callable[[], None]) -> tuple[bool, str]:
    """Whether it holds, and what was measured."""
    with ProvingGround(session, town or session.default_town(), heartbeat) as ground:
        outcome: tuple[bool, str] = getattr(assumptions, name)(ground)
        return outcome
