from typing import Any

from tachograph.commands.needs_carla import require_carla
from tachograph.terminal import tell


def serve(gains: tuple[float, float, float], control_delay: int, **choices: Any) -> None:
    require_carla("the embedded server")
    from simulator import server
    from simulator.world.motion import Handling

    options = server.Options(handling=Handling(*gains, control_delay), **choices)
    try:
        server.serve(options, lambda port: tell(f"Embedded server (not Unreal) listening on {options.host}:{port}"))
    except KeyboardInterrupt:
        tell("Stopped")
