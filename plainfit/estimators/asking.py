"""Questions of taste, put to a person in a terminal or a notebook."""

import sys

from plainfit.errors import printable
from plainfit.formula import Formula
from plainfit.formula.labels import Labels

_KEYS = {"1": "first", "2": "second", "t": "tie", "s": "skip", "u": "undo", "q": "stop"}
_WORDS = _KEYS | {word: word for word in _KEYS.values()} | {"quit": "stop"}
_PROMPT = "1, 2, t(ie), s(kip), u(ndo) or q to stop: "


def ask(first: Formula, second: Formula, labels: Labels, number: int, of: int) -> str:
    """Accuracy is not shown, so that it cannot sway the answer."""
    heading = f"Question {number} of {of}: which is easier to read?"
    pair = first.labelled(labels), second.labelled(labels)
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    notebook = hasattr(shell, "kernel")
    lines = [heading, *_shown(1, pair[0]), *_shown(2, pair[1])]
    legend = dict.fromkeys(row for each in pair for row in each.legend.rows)
    lines += [f"  {name}: {'; '.join(filter(None, rest))}" for name, *rest in legend]
    text = "\n".join(map(printable, lines))
    if notebook:
        sides = "".join(f"<h4>{at}</h4>{each._repr_html_()}" for at, each in enumerate(pair, 1))
        shown = {"text/plain": text, "text/html": f"<h3>{heading}</h3>{sides}"}
        sys.modules["IPython.display"].display(shown, raw=True, clear=True)
    else:
        print(f"\n{text}", file=sys.stderr)
    answer = None
    while answer is None:
        answer = _WORDS.get(_typed(notebook).strip().lower())
    if not (notebook or sys.stdin.isatty()):
        print(answer, file=sys.stderr)
    return answer


def _typed(notebook: bool) -> str:
    if notebook:
        return input(_PROMPT)
    print(_PROMPT, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline() or "q"  # The end of input stops too.


def _shown(number: int, formula: Formula) -> list[str]:
    lines = formula.kind.lines(formula, whole=False)
    first, *rest = lines or [formula.shown.text, *formula.shown.lines]
    return [f"  {number}  {first}", *(f"     {line}" for line in rest)]
