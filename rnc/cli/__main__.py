"""`python -m rnc.cli`, for where the `rnc` script is not on the path."""

from rnc.cli.main import main

if __name__ == "__main__":
    main()
