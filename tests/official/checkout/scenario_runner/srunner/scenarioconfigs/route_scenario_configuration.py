class RouteScenarioConfiguration:
    """Tachograph sets its attributes from one route of the route file."""
