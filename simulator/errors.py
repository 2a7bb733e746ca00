class Refusal(Exception):
    """A request that cannot be carried out. The message goes to whoever asked."""
