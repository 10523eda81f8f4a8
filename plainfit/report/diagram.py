"""A decision tree as HTML: drawn from the top where there is room, and else indented."""

from html import escape
from importlib.resources import files

from plainfit.formula.forms import Leaf, Split

_STYLE = (files("plainfit.report") / "diagram.css").read_text("utf-8")


def diagram(root: Split) -> str:
    """It carries its own style, so it suits the report and the page alike."""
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
