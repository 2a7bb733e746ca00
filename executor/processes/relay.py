"""Passes TCP connections on to a port on loopback."""

import contextlib
import socket
import threading

LOOPBACK = "127.0.0.1"

_BUFFER_BYTES = 2**20
"""This much is copied at a time. A camera's image then takes only a few calls, during which Python holds no lock."""


def relay(listener: socket.socket, port: int) -> None:
    """Joins each of the listener's connections to that port, on threads that last as long as this process."""
    threading.Thread(target=_accept, args=(listener, port), daemon=True).start()


def _accept(listener: socket.socket, port: int) -> None:
    while True:
        with contextlib.suppress(ConnectionError):
            client, _ = listener.accept()
            threading.Thread(target=_join, args=(client, port), daemon=True).start()


def _join(client: socket.socket, port: int) -> None:
    """Copies both ways until both sides have ended. If nothing listens on the port yet, the client is hung up on."""
    with client, contextlib.suppress(OSError), socket.create_connection((LOOPBACK, port)) as server:
        for side in client, server:
            side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # A small call must not wait for more.
        answers = threading.Thread(target=_copy, args=(server, client), daemon=True)
        answers.start()
        _copy(client, server)
        answers.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    """Copies until the source ends, and passes that end on. If either side fails, both directions end."""
    buffer = memoryview(bytearray(_BUFFER_BYTES))
    try:
        while count := source.recv_into(buffer):
            sink.sendall(buffer[:count])
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        for side in source, sink:
            with contextlib.suppress(OSError):
                side.shutdown(socket.SHUT_RDWR)
