"""A rule set turns one log into one score. `rule_sets` lists the built-in ones."""
