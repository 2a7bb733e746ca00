"""The Vulkan adapters that a server sees, in the order in which `-graphicsadapter` counts them."""

import os
import re

from executor.servers.tools import output_of

DRIVERS_ORDER = {"VK_LOADER_DISABLE_SELECT": "1", "NODEVICE_SELECT": "1"}
"""Keeps Vulkan's loader and Mesa's layer from sorting the adapters, which only some of their versions do."""


def headless_environment() -> dict[str, str]:
    """Ours without its display. A stale one makes Vulkan fail, and a live one can change the adapters' order."""
    return {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}


def vulkan_uuids(*, unsorted: bool = False) -> list[str] | None:
    """In the adapters' order, spelt as NVIDIA does. None without a working `vulkaninfo`."""
    if (report := output_of("vulkaninfo", env=headless_environment() | (DRIVERS_ORDER if unsorted else {}))) is None:
        return None
    devices = re.split(r"^GPU\d+:\s*$", report, flags=re.MULTILINE)[1:]
    return [f"GPU-{found[1]}" if (found := re.search(r"deviceUUID\s*=\s*(\S+)", text)) else "" for text in devices]
