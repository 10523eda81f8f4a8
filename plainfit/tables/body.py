"""What a file's rows of data have in common, by which its other rows are told from them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

from plainfit.tables.numbers import GAP_MARKS, SHEET_ERRORS, Cell, cell_text, read_number, tidy

# Signs with no letter or digit, and the bracketed letters of statistics offices.
MARK = re.compile(r"[-\u2013\u2014.:*?/_…·#=]+|\(\w\)|\[\w\]|\(NA\)")
# A line's number, its cells, and its length if spaces part them.
Written = tuple[int, Sequence[Cell], int]


class Row:
    """A line's cells, tidied and without the empty ones at its end."""

    def __init__(self, written: Written, apart: bool) -> None:
        self.line, cells, self.reach = written
        self.apart, self.length = apart, len(cells)  # Apart: below a blank line.
        every = [tidy(cell) if isinstance(cell, str) else cell for cell in cells]
        self.filled = {at: cell_text(cell) for at, cell in enumerate(every) if cell != ""}
        self.cells = tuple(every[: max(self.filled, default=-1) + 1])
        readings = {at: read_number(every[at]) for at in self.filled}
        self.numbers = {at: reading.point or 0 for at, reading in readings.items() if reading}
        self.words = {
            at: text
            for at, text in self.filled.items()
            if not (
                at in self.numbers
                or text in GAP_MARKS
                or text in SHEET_ERRORS
                or MARK.fullmatch(text)
            )
        }
        self.start, first = " | ".join(self.filled.values())[:40], self.filled.get(0, "")
        alone = first == "#" and bool(self.reach or len(self.cells) == 1)
        self.narrow = False  # Like data, but set apart and narrower than any row of the body.
        self.is_comment = alone or first.startswith(("# ", "## "))

    def counts_up(self) -> bool:
        """Columns may be named by year, or 0, 1, 2."""
        values = list(self.numbers.values())
        steps = {after - before for before, after in pairwise(values)}
        if all(1900 <= value <= 2100 and value % 1 == 0 for value in values):
            return steps == {1} or (len(values) > 2 and min(steps) * max(steps) > 0)
        return steps == {1} and values[:3] == [0, 1, 2]


class Body:
    """Judged by the first sizeable set of rows that have numbers in the same places."""

    def __init__(self, head: Sequence[Row]) -> None:
        head = [row for row in head if not row.is_comment] or head
        forms = [tuple(row.numbers) for row in head]
        counts = Counter(forms)
        sizeable = (form for form, count in counts.items() if count >= 10 and len(form) > 1)
        form = next(sizeable, max(reversed(counts), key=lambda form: counts[form] * len(form)))
        if not form or (counts[form] == 1 and counts[()] > 3 and forms[-1] == ()):
            self.rows = head[len(head) // 2 :]  # A table of text.
        else:
            span = head[forms.index(form) : len(forms) - forms[::-1].index(form)]
            self.rows = [row for row in span if row.numbers]
        self.width = Counter(len(row.cells) for row in self.rows).most_common(1)[0][0]
        first_block = [self.rows[0], *takewhile(lambda row: not row.apart, self.rows[1:])]
        self.narrowest = min(self.width, *(len(row.cells) for row in first_block))
        wide = (row for row in self.rows if len(row.cells) >= self.narrowest - 1)
        plain = (row for row in wide if not (self.is_title(row) or row.counts_up()))
        self.labels = {label for row in plain for label in row.words.items()}
        numbers = Counter(at for row in self.rows for at in row.numbers)
        self.numeric = set(numbers - Counter(at for row in self.rows for at in row.words))
        self.used = {at for row in self.rows for at in row.filled}
        self.spaced = len(self.rows) > 2 and all(row.apart for row in self.rows[1:])

    def misfits(self, row: Row) -> list[str]:
        """Its words that stand over numbers, introduce a value or run on as a sentence."""
        odd = self.numeric | set(range(self.width, len(row.cells) * bool(row.reach)))
        return [word for at, word in row.words.items() if at in odd or word[-1] == ":"]

    def is_title(self, row: Row) -> bool:
        """A few words, with no number but a year."""
        years = all(1900 <= value <= 2100 for value in row.numbers.values())
        return bool(row.words) and years and len(row.filled) < self.width

    def recurs(self, row: Row) -> bool:
        return any(label in self.labels for label in row.words.items())

    def fits(self, row: Row) -> bool:
        numbers = len(row.numbers) > len(self.misfits(row)) and not self.is_title(row)
        return not row.is_comment and (numbers or self.recurs(row))

    def is_prose(self, row: Row, at_end: bool) -> bool:
        """Whether a row with no numbers is a remark, and not a label beside gaps."""
        if row.numbers or not row.words:
            return not row.numbers and (row.length == 1 or bool(re.match("[-=_]{4}", row.start)))
        place, text = next(iter(row.words.items()))
        # A remark starts in the first column, and fills few.
        if (len(row.filled) > 2 or place > min(self.used)) and not self.misfits(row):
            return False
        labels = [label for at, label in self.labels if at == place]
        longest = max((len(label.split()) for label in labels), default=3)
        odd = (
            bool(re.search(r":(?!\d\d)", text))
            or text[0] in "*#%(`©†"
            or len(text.split()) > longest
        )
        few = 2 * len(labels) <= len(self.rows)
        alone = len(row.filled) == 1 and (row.length == 1 or (at_end and few))
        return set(row.words) <= self.numeric or alone or (odd and place not in self.numeric)
