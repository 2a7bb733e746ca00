"""Makes routes with scenarios for any OpenDRIVE town."""
