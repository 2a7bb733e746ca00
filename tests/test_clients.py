"""No test may destroy a client whose server still sends frames, since that can crash the process of the tests."""

import gc
import weakref

from executor.episode.session import Session
from tests.support.clients import another_client
from tests.support.commands import embedded_server


def client_of_a_dropped_session(port):
    with Session("127.0.0.1", port) as session:
        session.load("Tachoville")
    return weakref.ref(session.client)


def test_sessions_share_a_client_and_every_client_lasts_as_long_as_its_server():
    with embedded_server() as server:
        other = weakref.ref(another_client(server.port))
        first, second = (client_of_a_dropped_session(server.port) for _ in range(2))
        gc.collect()
        assert first() is second() is not None
        assert other() not in (None, first())
    gc.collect()
    assert (first(), other()) == (None, None)
