"""Asks whether a CARLA server answers, without the client library."""

import socket
from collections.abc import Callable

import msgpack

_POLL_S = 0.2
_LONGEST_ANSWER = 2**12
_VERSION_CALL = msgpack.packb([0, 0, "version", [[False]]])


def greet(host: str, port: int, while_waiting: Callable[[], None]) -> socket.socket:
    """A connection on which a server has answered. Left idle, it turns readable when that server dies."""
    connection = socket.create_connection((host, port), 25 * _POLL_S)
    try:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        connection.settimeout(_POLL_S)
        connection.sendall(_VERSION_CALL)
        _await_answer(connection, while_waiting)
    except BaseException:
        connection.close()
        raise
    return connection


def _await_answer(connection: socket.socket, while_waiting: Callable[[], None]) -> None:
    answers = msgpack.Unpacker(max_buffer_size=2 * _LONGEST_ANSWER)
    while True:
        while_waiting()
        try:
            if not (data := connection.recv(_LONGEST_ANSWER)):
                raise ConnectionError("it closed the connection")
            answers.feed(data)
            for answer in answers:
                if isinstance(answer, list) and answer[:2] == [1, 0]:
                    return
                raise ValueError
        except TimeoutError:
            continue
        except (ValueError, msgpack.UnpackException):
            raise ConnectionError("something other than CARLA answers there") from None
