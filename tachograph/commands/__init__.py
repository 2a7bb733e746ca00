"""Each module here carries out one command. `cli` imports it only when it runs, to keep start-up quick."""

from tachograph.name_clashes import prefer_our_packages

prefer_our_packages()
