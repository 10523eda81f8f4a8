"""A model as HTML: a formula's terms, a card's tables or a tree's diagram. All text is escaped."""

import re
from html import escape
from importlib.resources import files

from plainfit.formula.expression import Expression
from plainfit.formula.forms import Grid, Leaf, Split, form_of
from plainfit.formula.render import render, render_operand
from plainfit.formula.sums import addends

LEGEND = "What the names mean"
_TOKEN = re.compile(
    r"""`(?:[^`]|``)*`|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\*\*|[=<>]=| - |.""", re.S
)
_SIGNS = {"*": " \u00d7\u00a0", "/": " /\u00a0", "**": "^", "==": "=", "<=": "≤", ">=": "≥"}
_SIGNS |= {" - ": " \u2212\u00a0"}
_STYLE = (files("plainfit.formula") / "diagram.css").read_text("utf-8")


def alone(model: Expression, legend: Grid) -> str:
    """For a notebook, whose own style suits the tables."""
    shown, title = model.shown, model.labels.title
    parts = [
        title and f"<h3>{escape(title)}</h3>",
        blocks(model) or f"<p>{formula_lines(model)}</p>",
        *(_table(Grid(each.head, each.rows)) for each in shown.tables),
        *map(_aside, (shown.limit_note, form_of(model).meaning(model))),
        _table(legend),
    ]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def blocks(model: Expression, whole: bool = True) -> str:
    """Nothing for a formula, which is written out."""
    form = form_of(model)
    parts = [diagram(b) if isinstance(b, Split) else _table(b) for b in form.blocks(model)]
    if whole and isinstance(key := form.key(model), Grid):
        parts += [_aside(form.gap_note(model, "")), _table(key)]
    return "".join(parts) and f'<div class="pf-drawn">{"".join(parts)}</div>'


def _table(grid: Grid) -> str:
    body = "".join(f"<tr>{''.join(f'<td>{escape(c)}</td>' for c in row)}</tr>" for row in grid.rows)
    head = "".join(f"<th>{escape(title)}</th>" for title in grid.head)
    return body and f"<table><tr>{head}</tr>{body}</table>"


def _aside(text: str) -> str:
    return text and f'<p class="pf-aside">{escape(text)}</p>'


def formula_lines(formula: Expression, left_side: str = "") -> str:
    """A line ends between terms, and inside one only if it is too long by itself."""
    lines = [f"<b>{escape(left_side)} =</b>"] if left_side else []
    terms = list(addends(formula.shown.tree))
    write = render_operand if terms[1:] else render
    for at, (addend, sign) in enumerate(terms):
        text = ("" if not at else "+\u00a0" if sign > 0 else " - ") + write(addend)
        tokens = (_SIGNS.get(token, token) for token in _TOKEN.findall(text))
        text = "".join("\u2212" if token == "-" else token for token in tokens)
        lines.append(f"<span>{escape(text.strip())}</span>")
    return f'<span class="pf-lines">{" ".join(lines)}</span>'


def diagram(root: Split) -> str:
    """From the top where there is room, and else indented. It carries its own style."""
    leaves = _leaves(root)
    room = next((most for most in (2, 3, 5, 8) if leaves <= most), 0)
    tree = f'<div class="pf-root pf-leaves-{room}">{_node(root)}</div>'
    return f'<div class="pf-tree"><style>{_STYLE}</style>{tree}</div>'


def _leaves(node: Split | Leaf) -> int:
    return 1 if isinstance(node, Leaf) else _leaves(node.yes) + _leaves(node.no)


def _node(node: Split | Leaf) -> str:
    if isinstance(node, Leaf):
        rows = node.rows and f" <small>{escape(node.rows)}</small>"
        shade = f"--shade: {node.shade:.2f}"
        return f'<div class="pf-leaf" style="{shade}"><b>{escape(node.value)}</b>{rows}</div>'
    items = "".join(f"<span>{escape(item)}</span>" for item in node.items)
    sides = "".join(
        f'<div class="pf-side" style="--leaves: {_leaves(side)}"><i>{answer}</i>{_node(side)}</div>'
        for answer, side in (("yes", node.yes), ("no", node.no))
    )
    test = f'<div class="pf-test">{escape(node.question)}{items}</div>'
    return f'{test}<div class="pf-sides">{sides}</div>'
