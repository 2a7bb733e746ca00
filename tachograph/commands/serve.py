from typing import Any

from tachograph.commands.needs_carla import require_carla
from tachograph.terminal import tell


def serve(
    gains: tuple[float, float, float], control_delay: int, sensor_delay: float, fail: str | None, **choices: Any
) -> None:
    require_carla("the embedded server")
    from simulator import server
    from simulator.world.faults import Fault
    from simulator.world.motion import Handling

    options = server.Options(
        handling=Handling(*gains, control_delay),
        sensor_delay_s=sensor_delay / 1000,
        fault=Fault(fail) if fail else None,
        **choices,
    )
    try:
        server.serve(options, lambda port: tell(f"Embedded server (not Unreal) listening on {options.host}:{port}"))
    except KeyboardInterrupt:
        tell("Stopped")
