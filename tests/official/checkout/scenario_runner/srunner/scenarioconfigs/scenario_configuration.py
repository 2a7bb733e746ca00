class ScenarioConfiguration:
    """Tachograph sets its attributes from one scenario of the route file."""
