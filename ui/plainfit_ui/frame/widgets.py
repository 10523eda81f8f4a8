"""What several pages show. People's text goes only through escaped HTML, never through markdown."""

import logging
import math
import re
import secrets
import time
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Literal, TypeVar

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.forms import Grid, Split
from plainfit.formula.layout import lay_out
from plainfit.formula.markup import diagram
from plainfit.problem.scores import Scores
from plainfit.runtime.errors import InternalError, UnavailableError
from plainfit.runtime.rpc.scores import read_scores
from plainfit.v1.search_pb2 import Baseline, Entry
from plainfit.v1.table_pb2 import DescribeTableResponse
from plainfit_ui.frame import reconnecting

log = logging.getLogger(__name__)
T = TypeVar("T")


def literal(text: str) -> str:
    """For a widget's label or help, which Streamlit reads as Markdown."""
    # Escapes are not enough: Streamlit finds its icons, colours and links in the unescaped text.
    flat = " ".join(text.split())
    ticks = "`" * (1 + max(map(len, re.findall("`+", flat)), default=0))
    return f"{ticks} {flat} {ticks}" if flat else ""


def heading(text: str, level: int = 2) -> None:
    st.html(f'<h{level} class="plain-heading">{escape(text)}</h{level}>')


def aside(text: str, width: Literal["stretch", "content"] = "stretch") -> None:
    st.html(f'<p class="plain-aside">{escape(text)}</p>', width=width)


def prose(text: str) -> None:
    """Keeps its line breaks."""
    st.html(f'<p class="plain-prose">{escape(text)}</p>')


def notes(sentences: Sequence[str]) -> None:
    if sentences:
        st.html(f'<div class="plain-note">{"<br>".join(map(escape, sentences))}</div>')


def trouble(sentence: str) -> None:
    st.html(f'<div class="plain-trouble" role="alert">{escape(sentence)}</div>')


def tag(text: str) -> None:
    st.html(f'<span class="plain-tag">{escape(text)}</span>')


def figures(values: dict[str, str]) -> None:
    cells = (f"<div><dt>{escape(k)}</dt><dd>{escape(v)}</dd></div>" for k, v in values.items())
    st.html(f'<dl class="plain-figures">{"".join(cells)}</dl>')


def progress(share: float, text: str) -> None:
    bar = f'<progress value="{min(share, 1):.3f}"></progress>'
    st.html(f'<label class="plain-progress">{escape(text)}{bar}</label>')


def typeset(formula: Formula, filled: Container[str] | None = None, *, whole: bool = True) -> None:
    """With all its fills under it, or those of the `filled` variables.

    Unless it is `whole`, it has no tables and no limits, as suits a long list.
    """
    form = formula.kind
    for block in form.blocks(formula):
        st.html(diagram(block) if isinstance(block, Split) else _table(*block))
    for part in lay_out(formula.shown.tree) if form.typeset else ():
        st.latex(part.to_latex())
    if tables := "".join(_table(each.head, each.rows) for each in formula.shown.tables if whole):
        st.html(f'<div class="plain-lookups">{tables}</div>')
    if whole and (limits := formula.shown.limit_note):
        st.html(f'<p class="plain-fills">{escape(limits)}</p>')
    fills = formula.fill_note(filled)
    if fills := form.gap_note(formula, fills) if fills or filled is None else "":
        st.html(f'<p class="plain-fills">{escape(fills)}</p>')


def model(formula: Formula, filled: Container[str] | None = None) -> None:
    """With what its value says: a card's table of risks beside it, or a sentence under it."""
    key = formula.kind.key(formula)
    sides = st.columns(2, gap="large") if isinstance(key, Grid) else [st.container()] * 2
    with sides[0]:
        typeset(formula, None if formula.is_card else filled)
    with sides[1]:
        if isinstance(key, Grid):
            table(*key)
            if formula.outcome and formula.outcome.rule:
                prose(formula.kind.meaning(formula))
        elif key:
            aside(key)
        if formula.legend.rows:
            table(*formula.legend)


def fetch_typesetter() -> None:
    """A hidden formula makes the browser load it now, rather than for the first question."""
    st.container(key="unseen").latex(r"\frac{\mathrm{a}}{\sqrt{2}}")


def rows(described: DescribeTableResponse) -> None:
    names = [column.name for column in described.table.columns]
    cells = [list(row.cells) for row in described.rows]
    st.dataframe(pd.DataFrame(cells, columns=names), hide_index=True)


def table(header: Sequence[str], body: Iterable[Sequence[str]]) -> None:
    st.html(_table(header, body))


def _table(header: Sequence[str], body: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    lines = row("th", header) + "".join(row("td", cells) for cells in body)
    return f'<div class="plain-table" tabindex="0"><table>{lines}</table></div>'


def download(
    label: str, content: str | bytes | Callable[[], bytes], file_name: str, mime: str
) -> None:
    """A function for the content is called only on a click."""
    st.download_button(
        label, content, file_name, mime, on_click="ignore", icon=":material/download:"
    )


def place_for(view: T, views: Iterable[T]) -> DeltaGenerator:
    """Each view has a place of its own. Otherwise the last one lingers while this one waits."""
    return {each: st.container() if each == view else st.empty() for each in views}[view]


def once(label: str, action: Callable[[str], None], key: str) -> None:
    """A button that gives its action a request id. A double click cannot make a second request."""
    request_id = st.session_state.setdefault(f"request-{key}", secrets.token_hex())
    if st.button(label, key=f"{key}-{request_id}", type="primary"):
        action(request_id)
        del st.session_state[f"request-{key}"]
        st.rerun()


def score(r2: float) -> str:
    if not math.isfinite(r2):
        return "none"
    return f"{r2:z.3f}" if r2 > -100 else "below -100"


def score_name(scored: Entry | Baseline) -> str:
    return "AUC" if scored.HasField("train_auc") else "R²"


def headline(scored: Entry | Baseline) -> Scores:
    """With the score that `score_name` names in the place of R2."""
    return read_scores(scored).headline


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def wait_for(poll: Callable[[], T | None], message: str, every: float = 0.1) -> T:
    """Polls until there is a value. A click elsewhere on the page ends the wait."""
    if (value := poll()) is not None:
        return value
    # Written to again and again, because only a write lets Streamlit interrupt the script.
    place, began = st.empty(), time.monotonic()
    while (value := poll()) is None:
        place.html(f'<p class="plain-wait" role="status">{escape(message)}</p>')
        # A long wait means a crowd, whose asking must not add to it.
        time.sleep(min(max(every, (time.monotonic() - began) / 5), 5 * every))
    place.empty()
    return value


@contextmanager
def plainly(key: str) -> Iterator[None]:
    """Shows a failure inside as one sentence, in place of the rest of the block."""
    try:
        yield
    except UnavailableError as error:
        with reconnecting.notice(str(error)) as pause:
            pause()
        st.rerun()
    except PlainfitError as error:
        trouble(str(error))
    except Exception:
        log.exception("The page failed")
        trouble(str(InternalError.of("page")))
