from typing import Any

from tachograph.commands.needs_carla import require_carla
from tachograph.terminal import tell


def serve(**choices: Any) -> None:
    require_carla("the embedded server")
    from simulator import server

    options = server.Options(**choices)
    try:
        server.serve(options, lambda port: tell(f"Embedded server (not Unreal) listening on {options.host}:{port}"))
    except KeyboardInterrupt:
        tell("Stopped")
