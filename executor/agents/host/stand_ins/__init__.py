"""Our own versions of the official modules that agents import. `imports.py` gives them their official names."""
