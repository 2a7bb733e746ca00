"""Drives routes on a CARLA server and records them."""

import pkgutil

# The modules in a user's plain folder of this name stay importable beside ours.
__path__ = pkgutil.extend_path(__path__, __name__)
