"""The engine whose client is installed, and so whose dialect the embedded server speaks."""

import socket

import carla
import pytest

from scenarios.engines import engine_of

with socket.create_server(("127.0.0.1", 0)) as _listener:
    ENGINE = engine_of(carla.Client(*_listener.getsockname()).get_client_version())

ue4_only = pytest.mark.skipif(ENGINE.name != "ue4", reason="needs what only UE4 has")
ue5_only = pytest.mark.skipif(ENGINE.name != "ue5", reason="needs a UE5 client")


def spelt(blueprint):
    return ENGINE.renamed.get(blueprint, blueprint)
