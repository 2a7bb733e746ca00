"""This package defines the log format: its models, and how they are written, read and validated."""

import pkgutil

from recorder.attempt import End, EndReason, Meta
from recorder.base import FORMAT_VERSION
from recorder.errors import InputError
from recorder.reader import Log, read_attempt, read_records, read_tick_file
from recorder.ticks import Control, LightState, TickDetail, TickRecord
from recorder.writer import AttemptWriter

# The modules in a user's plain folder of this name stay importable beside ours.
__path__ = pkgutil.extend_path(__path__, __name__)

__all__ = [
    "FORMAT_VERSION",
    "AttemptWriter",
    "Control",
    "End",
    "EndReason",
    "InputError",
    "LightState",
    "Log",
    "Meta",
    "TickDetail",
    "TickRecord",
    "read_attempt",
    "read_records",
    "read_tick_file",
]
