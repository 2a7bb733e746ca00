"""This package shows the world to scenarios, background traffic and the expert, and lets them change it."""
