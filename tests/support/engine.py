"""The engine whose client is installed, and so whose dialect the embedded server speaks."""

import socket

import carla
import pytest

from scenarios.engines import engine_of

with socket.create_server(("127.0.0.1", 0)) as _listener:
    VERSION = carla.Client(*_listener.getsockname()).get_client_version()
ENGINE = engine_of(VERSION)

OTHER_ENGINE = "it is for another engine than the installed client's"
ue4_only = pytest.mark.skipif(ENGINE.name != "ue4", reason=OTHER_ENGINE)
ue5_only = pytest.mark.skipif(ENGINE.name != "ue5", reason=OTHER_ENGINE)


def spelt(blueprint):
    return ENGINE.renamed.get(blueprint, blueprint)
