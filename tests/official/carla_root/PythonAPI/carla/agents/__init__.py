"""Of CARLA's package of this name, `scenarios/official` needs one enumeration."""
