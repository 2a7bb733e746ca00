"""The world as scenarios, background traffic and the expert see it, and the means of changing it."""
