"""This package reads route files, plans their routes, and plays scenarios and background traffic along them."""

import pkgutil

# The modules in a user's plain folder of this name stay importable beside ours.
__path__ = pkgutil.extend_path(__path__, __name__)
