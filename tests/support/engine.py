"""The engine whose client is installed, and so whose dialect the embedded server speaks."""

import carla
import pytest

from scenarios.engines import engine_of
from tests.support.commands import embedded_server

with embedded_server() as _server:
    ENGINE = engine_of(carla.Client("127.0.0.1", _server.port).get_client_version())

ue4_only = pytest.mark.skipif(ENGINE.name != "ue4", reason="needs what only UE4 has")
ue5_only = pytest.mark.skipif(ENGINE.name != "ue5", reason="needs a UE5 client")


def spelt(blueprint):
    return ENGINE.renamed.get(blueprint, blueprint)
