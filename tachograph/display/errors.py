"""A mistake or a failure gets one line and a non-zero exit. Only a fault of ours gets a traceback."""

import contextlib
import sys
from collections.abc import Iterator
from typing import NoReturn

import click

from executor.options import ConfigError


@contextlib.contextmanager
def reporting_errors() -> Iterator[None]:
    """Turns the errors that a user can cause into one line on standard error, and exits with their status."""
    try:
        yield
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(" ".join(error.format_message().split()), error.exit_code)
    except ConfigError as error:
        _fail(str(error), 2)
    except (click.Abort, KeyboardInterrupt):
        _fail("interrupted", 130)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        from executor.errors import ServerError
        from recorder import InputError
        from simulator.errors import Refusal

        if not isinstance(error, InputError | ServerError | Refusal):
            raise
        _fail(str(error))


def _fail(message: str, status: int = 1) -> NoReturn:
    from tachograph.display.terminal import tell

    tell(f"tachograph: {message}")
    sys.exit(status)
