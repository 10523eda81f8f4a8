"""Writing to a terminal. Results go to stdout, and everything else to stderr."""

import sys


def printable(text: str) -> str:
    """With control characters spelled out, so that a column's name cannot drive the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def say(*lines: str) -> None:
    print(*map(printable, lines), sep="\n", file=sys.stderr, flush=True)
