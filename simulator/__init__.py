"""A headless server that speaks CARLA's wire protocol. It is not Unreal, and it renders nothing."""

import pkgutil

# The modules in a user's plain folder of this name stay importable beside ours.
__path__ = pkgutil.extend_path(__path__, __name__)
