"""The ways of keeping a process tree off the network."""

import dataclasses
import enum
import functools

from executor.processes.child import python_command
from executor.processes.confinement import confine_or_exit
from executor.processes.namespace import enter_own_network_or_exit
from executor.processes.reaper import ProcessSpec


class Isolation(enum.Enum):
    """A way of making a process tree reachable from this host only. The best is first, and the value is for people."""

    FILTER = "a seccomp filter"
    NAMESPACE = "a network namespace"
    TRACER = "a tracer that binds their sockets to loopback"

    def apply(self, spec: ProcessSpec, ports: tuple[int, ...] = ()) -> ProcessSpec:
        """Returns that process, isolated in this way. This host still reaches it on those TCP ports."""
        if self is Isolation.FILTER:
            return dataclasses.replace(spec, beforehand=confine_or_exit)
        if self is Isolation.NAMESPACE:
            return dataclasses.replace(spec, beforehand=functools.partial(enter_own_network_or_exit, ports))
        traced = python_command("executor.processes.tracing", f"run_traced({spec.command!a})")
        return dataclasses.replace(spec, command=traced)
