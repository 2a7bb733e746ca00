"""The built-in agents, by name. This module imports none of them, so the supervisor can check a name."""

from recorder import InputError

BUILT_IN = {"blind": "executor.agents.blind:Blind", "expert": "executor.agents.expert:Expert"}


def agent_class_path(name: str) -> str:
    if name not in BUILT_IN:
        raise InputError(f"{name}: not an agent; the built-in ones are {', '.join(BUILT_IN)}")
    return BUILT_IN[name]
