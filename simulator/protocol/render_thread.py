"""Imitates the render thread of CARLA 0.9.15, which can give an image the number of a later frame."""

import asyncio
from collections import deque
from collections.abc import Callable

_IMAGE_S = 0.004
"""The thread takes this long for each image. A GPU needs about as much for one of Bench2Drive's cameras."""


class RenderThread:
    """Sends images one after another, and the world does not wait for it.

    An image is numbered when its turn comes. So those that are still queued when the next tick begins get that tick's
    number, and each of their cameras then sends two images under it.
    """

    def __init__(self) -> None:
        self._queue: deque[Callable[[], None]] = deque()
        """Each of these functions numbers one image and sends it."""
        self._timer: asyncio.TimerHandle | None = None

    def submit(self, send: Callable[[], None]) -> None:
        """Queues an image. It stays there until `start` or `finish` is called."""
        self._queue.append(send)

    def start(self) -> None:
        """Begins to send the queued images, each after the time that it takes."""
        if self._queue:
            self._timer = asyncio.get_running_loop().call_later(_IMAGE_S, self._send_next)

    def finish(self) -> None:
        """Sends the queued images at once. Unreal lets its render thread trail by no more than one frame."""
        if self._timer:
            self._timer.cancel()
        while self._queue:
            send = self._queue.popleft()
            send()

    def _send_next(self) -> None:
        send = self._queue.popleft()
        send()
        self.start()
