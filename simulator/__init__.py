"""The embedded server speaks CARLA's wire protocol without Unreal or a GPU. Its cameras show only flat shapes."""

import pkgutil

# The modules in a user's plain folder of this name stay importable beside ours.
__path__ = pkgutil.extend_path(__path__, __name__)
