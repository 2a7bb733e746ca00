"""The figures of the benchmarks that score routes by the Leaderboard's rules, and sum them up in their own ways."""
