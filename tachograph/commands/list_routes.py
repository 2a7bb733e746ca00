import json

from executor.config import RouteChoice
from executor.runner.selection import in_driving_order, selected
from scenarios.route_file import read_route_file
from tachograph.terminal import show, table


def list_routes(choice: RouteChoice, seed: int, as_json: bool) -> None:
    routes = [route.info() for route, _ in in_driving_order(selected(read_route_file(choice.routes), choice), seed)]
    if as_json:
        print(json.dumps([route.model_dump(exclude={"fingerprint"}) for route in routes], indent=2))
    else:
        rows = [(route.id, route.town, ", ".join(dict.fromkeys(route.scenario_types))) for route in routes]
        show(table(["Route", "Town", "Scenario types"], rows))
