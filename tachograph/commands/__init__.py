"""What each command does. `cli` imports these only when they run, to keep start-up quick."""
