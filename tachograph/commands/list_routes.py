"""`tachograph routes list` prints the routes of a file."""

import json

from executor.config import RouteChoice
from executor.runner.selection import selected
from scenarios.route_file import read_route_file
from scoring.statistics.order import driving_order
from tachograph.display.terminal import show, table


def list_routes(choice: RouteChoice, seed: int, as_json: bool) -> None:
    """Prints the chosen routes in the order in which a run with that seed drives them."""
    chosen = {route.id: route.info() for route in selected(read_route_file(choice.routes), choice)}
    routes = [chosen[name] for name, _ in driving_order(list(chosen.values()), seed)]
    if as_json:
        print(json.dumps([route.model_dump(exclude={"fingerprint"}) for route in routes], indent=2))
    else:
        rows = [(route.id, route.town, ", ".join(dict.fromkeys(route.scenario_types))) for route in routes]
        show(table(["Route", "Town", "Scenario types"], rows))
