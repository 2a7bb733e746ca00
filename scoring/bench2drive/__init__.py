"""The `bench2drive` rule set: the numbers of the official code, quirks included. One rule a module."""
