"""Writing to a terminal. Results go to stdout, and everything else to stderr."""

import sys

from plainfit.errors import printable


def say(*lines: str) -> None:
    print(*map(printable, lines), sep="\n", file=sys.stderr, flush=True)
