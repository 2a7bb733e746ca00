"""Listens on CARLA's two ports. Run it in a process of its own: some client calls hold the GIL."""

import asyncio
import contextlib
import inspect
import socket
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import carla

from simulator.errors import Refusal
from simulator.maps import MapLibrary
from simulator.protocol.actor_calls import ActorCalls
from simulator.protocol.dialects import DIALECTS
from simulator.protocol.episode_calls import EpisodeCalls
from simulator.protocol.frames import Frames
from simulator.protocol.outbox import Outbox
from simulator.protocol.rpc import REORDERINGS, RpcConnection
from simulator.protocol.streams import StreamConnection, Streams
from simulator.protocol.structs import Encoder
from simulator.world.faults import Fault
from simulator.world.response import Handling
from simulator.world.simulation import FREE_RUNNING_STEP_S, Simulation

_PORT_TRIES = 50
"""The search for two free ports in a row is given up after this many tries."""


@dataclass(frozen=True)
class Options:
    """The options say where the embedded server listens, which CARLA it imitates, and how awkward it is."""

    port: int = 0
    """Calls arrive on this port, and streams use the next one. 0 picks a free pair."""
    host: str = "127.0.0.1"
    maps: Path | None = None
    """The OpenDRIVE files under this folder are offered beside the bundled town."""
    carla_version: str | None = None
    """The server speaks the dialect of this version. By default, it is that of the installed client."""
    reported_version: str | None = None
    """The server gives this as its version, or else its dialect's. A real build from source gives a commit."""
    collision_delay: int = 0
    """Collision events are held back by this many frames, as they can be with a real server."""
    sensor_delay_s: float = 0.0
    """Each sensor message is held back for a random time up to this, so that they also change places."""
    reorder: str = "sometimes"
    """This key of `REORDERINGS` says how often a call that the client does not wait for is overtaken."""
    handling: Handling = field(default_factory=Handling)
    fault: Fault | None = None
    """The server fails on purpose in this way."""


def serve(options: Options, on_ready: Callable[[int], None]) -> None:
    """Serves until the process ends. `on_ready` gets the port once clients can connect."""
    call_socket, stream_socket = _bind(options.host, options.port)
    # Only a client object tells the client's version. This one knocks at our own door, and leaves.
    version = options.carla_version or carla.Client(*call_socket.getsockname(), worker_threads=1).get_client_version()
    if version not in DIALECTS:
        raise Refusal(f"the embedded server speaks {', '.join(DIALECTS)}, not {version}")
    simulation = Simulation(MapLibrary(options.maps), DIALECTS[version].edition, options.handling, options.fault)
    dialect = replace(DIALECTS[version], version=options.reported_version or version)
    encoder = Encoder(dialect, stream_socket.getsockname()[1])
    streams = Streams()
    frames = Frames(simulation, encoder, Outbox(streams, options.sensor_delay_s), options.collision_delay)
    functions = {
        name: method
        for calls in (EpisodeCalls, ActorCalls)
        for name, method in inspect.getmembers(calls(simulation, encoder, streams, frames), inspect.ismethod)
        if not name.startswith("_")
    }

    async def listen() -> None:
        loop = asyncio.get_running_loop()
        await loop.create_server(lambda: RpcConnection(functions, REORDERINGS[options.reorder]), sock=call_socket)
        await loop.create_server(lambda: StreamConnection(streams), sock=stream_socket)
        frames.step()
        on_ready(call_socket.getsockname()[1])
        while True:
            await asyncio.sleep(FREE_RUNNING_STEP_S)
            frames.step_if_free_running()

    asyncio.run(listen())


def _bind(host: str, port: int) -> tuple[socket.socket, socket.socket]:
    """Returns listening sockets for calls and for streams, on two ports in a row."""
    for _ in range(1 if port else _PORT_TRIES):
        try:
            with contextlib.ExitStack() as stack:
                calls = stack.enter_context(_listener(host, port))
                streams = _listener(host, calls.getsockname()[1] + 1)
                stack.pop_all()
                return calls, streams
        except (OSError, OverflowError) as error:
            problem = error
    raise Refusal(f"cannot listen on {host}, ports {port} and {port + 1}: {problem}")


def _listener(host: str, port: int) -> socket.socket:
    listener = socket.create_server((host, port))
    # Accepted sockets inherit this. Without it a client gets about 40 ticks a second.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
