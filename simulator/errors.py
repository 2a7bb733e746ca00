"""Defines the error with which the embedded server turns a request down."""


class Refusal(Exception):
    """A request cannot be carried out. The message goes to whoever asked."""
