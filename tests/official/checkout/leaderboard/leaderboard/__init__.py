"""A miniature of our own, with the layout and the names that `scenarios/official` needs of a checkout."""
