"""This folder holds the route files that come with Tachograph."""

from pathlib import Path


def find_routes(path: Path) -> Path:
    """Returns the path if it exists, or else the bundled route file of that name, such as `town10`."""
    bundled = Path(__file__).with_name(f"{path.name.casefold().removesuffix('.xml')}.xml")
    return bundled if len(path.parts) == 1 and not path.exists() and bundled.exists() else path
