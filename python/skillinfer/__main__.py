"""`python -m skillinfer` is the `skillinfer` command."""

from skillinfer.cli import main

if __name__ == "__main__":
    main()
