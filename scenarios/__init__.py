"""Route files, route planning, scenario scripts and background traffic."""

import pkgutil

# The modules in a user's plain folder of this name stay importable beside ours.
__path__ = pkgutil.extend_path(__path__, __name__)
