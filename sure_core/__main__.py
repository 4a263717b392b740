"""`python -m sure_core` is the `sure` command."""

from sure_core.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
