"""Runs the embedded server in this process, for `tachograph serve` and for a run with `--embedded`."""

from pathlib import Path
from typing import Any

from scenarios.carla_api import require_carla
from tachograph.display.terminal import tell


def serve(
    maps: Path | None,
    gains: tuple[float, float, float] = (1.0, 1.0, 1.0),
    control_delay: int = 0,
    drift: float = 0.0,
    sensor_delay: float = 0.0,
    fail: str | None = None,
    **choices: Any,
) -> None:
    """Serves until it is interrupted. The arguments are the options of `tachograph serve`."""
    require_carla("the embedded server")
    from simulator import server
    from simulator.world.faults import Fault
    from simulator.world.response import Handling

    options = server.Options(
        maps=maps,
        handling=Handling(*gains, control_delay, drift),
        sensor_delay_s=sensor_delay / 1000,
        fault=Fault(fail) if fail else None,
        **choices,
    )
    try:
        server.serve(options, lambda port: tell(f"Embedded server (not Unreal) listening on {options.host}:{port}"))
    except KeyboardInterrupt:
        tell("Stopped")
