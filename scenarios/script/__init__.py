"""How a scenario is written, found and run."""
