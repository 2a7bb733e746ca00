class ServerError(Exception):
    """The server, or our connection to it, failed. The message is one line."""
