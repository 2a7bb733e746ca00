import importlib.util

from recorder import InputError


def require_carla(purpose: str) -> None:
    if importlib.util.find_spec("carla") is None:
        raise InputError(f"{purpose} needs the carla package, which exists for Python 3.10 to 3.12 on x86-64")
