"""`python -m dg_nav.cli`."""

from dg_nav.cli import main

if __name__ == "__main__":
    main()
