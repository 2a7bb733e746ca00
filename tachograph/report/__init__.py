"""These modules make the HTML report, which is one file that needs nothing but a browser."""
