"""The built-in agents, and the means to run a leaderboard agent."""
