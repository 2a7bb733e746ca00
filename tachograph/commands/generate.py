from collections.abc import Sequence
from pathlib import Path

from recorder import InputError
from recorder.files import write_atomically
from scenarios.carla_api import require_carla
from scenarios.engines import engines_named
from simulator.maps import MapLibrary, town_name
from tachograph.terminal import tell


def generate(
    town: str, maps: Path | None, out: Path, count: int, seed: int, engines: Sequence[str], types: Sequence[str]
) -> None:
    require_carla("generating routes")
    from scenarios.generator import suite
    from scenarios.generator.writing import route_xml
    from scenarios.planner import Planner
    from simulator.world.town import load_town

    if out.exists():
        raise InputError(f"{out}: already exists; choose another --out")
    rows = [row for name in engines for row in engines_named(name)]
    wanted = suite.types_for(types, rows)
    name = town_name(Path(town))
    planner = Planner(load_town(Path(town) if name else MapLibrary(maps).find(town)).opendrive)
    routes = suite.generate(planner, name or town, wanted, rows, count, seed)
    if not routes:
        kinds = ", ".join(wanted) if types else "any scenario type"
        raise InputError(f"{town} has no place whose lanes and signals suit {kinds}")
    if len(routes) < count:
        raise InputError(f"{town} has places for only {len(routes)} such routes; lower --count")
    choices = [f"--count {count} --seed {seed}", *(f"--engine {e}" for e in engines), *(f"--type {t}" for t in types)]
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, route_xml(routes, " ".join(["tachograph routes generate", name or town, *choices])))
    used = {route.scenarios[0].type for route in routes}
    tell(f"Wrote {count} routes of {len(used)} scenario types to {out}")
    if count >= len(wanted) and (unused := [name for name in wanted if name not in used]):
        tell(f"No place was found for {', '.join(unused)}")
