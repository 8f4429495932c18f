"""`python -m willraise`."""

from willraise.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
