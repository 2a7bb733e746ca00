"""What each command does. `cli` imports these only when they run, to keep start-up quick."""

from tachograph.name_clashes import prefer_our_packages

prefer_our_packages()
