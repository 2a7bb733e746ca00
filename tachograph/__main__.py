"""`python -m tachograph` runs the command line."""

from tachograph.cli import main

if __name__ == "__main__":
    main()
