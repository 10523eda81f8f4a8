"""The frame and the blocks of an HTML report. It loads nothing, and all text is escaped.

Each block takes plain text and gives HTML, or nothing if it has nothing to show.
"""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

from plainfit.formula import Formula


def page(title: str, blocks: Iterable[str]) -> str:
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta name="color-scheme" content="light dark"><title>{escape(title)}</title></head>'
        '<body style="font: 15px system-ui, sans-serif; margin: 1.5rem auto; '
        'max-width: 62rem; padding: 0 1rem">'
        f"{fragment(blocks)}</body></html>\n"
    )


def fragment(blocks: Iterable[str]) -> str:
    """For a notebook, or a place in another page."""
    style = (files("plainfit.report") / "page.css").read_text("utf-8")
    kinds = "pf-report tex2jax_ignore mathjax_ignore"  # A notebook typesets text between dollars.
    return f'<div class="{kinds}"><style>{style}</style>{"".join(blocks)}</div>'


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def section(title: str, *blocks: str) -> str:
    return f"<h3>{escape(title)}</h3>{''.join(blocks)}" if any(blocks) else ""


def paragraph(text: str, kind: str = "plain") -> str:
    """`kind` may be "note", for a warning, or "aside", for small print."""
    return text and f'<p class="pf-{kind}">{escape(text)}</p>'


def bullets(lines: Iterable[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return items and f"<ul>{items}</ul>"


def formula(shown: Formula) -> str:
    fills = paragraph(shown.fill_note(), "aside")
    return f'<p class="pf-formula">{_cell(shown)}</p>{definitions(shown)}{fills}'


def definitions(whole: Formula) -> str:
    """What stands under a formula: the table of each lookup, and the limits of its columns."""
    tables = "".join(table(each.head, each.rows) for each in whole.shown.tables)
    limits = paragraph(whole.shown.limit_note, "aside")
    return (tables and f'<div class="pf-lookups">{tables}</div>') + limits


def table(head: Sequence[str], rows: Iterable[Sequence[str | Formula]], marked: int = -1) -> str:
    body = "".join(
        f'<tr class="{"pf-shown" * (at == marked)}">'
        f"{''.join(f'<td>{_cell(cell)}</td>' for cell in row)}</tr>"
        for at, row in enumerate(rows)
    )
    titles = "".join(f"<th>{escape(title)}</th>" for title in head)
    return body and f"<table><tr>{titles}</tr>{body}</table>"


def _cell(value: str | Formula) -> str:
    return (
        f"<code>{escape(value.shown.text)}</code>" if isinstance(value, Formula) else escape(value)
    )
