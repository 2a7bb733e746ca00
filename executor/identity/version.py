"""The version that an attempt records, and to which its run is bound."""

import hashlib
import importlib.metadata
from pathlib import Path

import scenarios


def tachograph_version() -> str:
    """Returns the release and a hash of the scenarios' code, since the traffic can also change between releases."""
    files = sorted(Path(scenarios.__file__).parent.rglob("*.py"))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    return f"{importlib.metadata.version('carla-tachograph')}+{digest[:8]}"
