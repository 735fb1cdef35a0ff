"""`python -m tlcscore`."""

from tlcscore.cli import main

if __name__ == "__main__":
    main()
