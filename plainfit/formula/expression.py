"""A tree and what it remembers of its columns: all that an export needs of a formula."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType

from plainfit.errors import PlainfitError
from plainfit.formula import tree as trees
from plainfit.formula.inputs import Column
from plainfit.formula.labels import Labels
from plainfit.formula.notation import Notation
from plainfit.formula.outcome import Outcome
from plainfit.formula.render import render
from plainfit.formula.shown import Shown, shown
from plainfit.formula.spread import Spread
from plainfit.formula.tree import Node, Variable


class Expression:
    def __init__(
        self,
        tree: Node,
        columns: Mapping[str, Column] | None = None,
        spread: Spread | None = None,
        outcome: Outcome | None = None,
        leaf_rows: tuple[int, ...] = (),
        labels: Labels | None = None,
    ) -> None:
        if not isinstance(tree, Node):
            raise PlainfitError(
                f"A formula is not made from a {type(tree).__name__}; to read one from its text, "
                "call Formula.parse."
            )
        self._leaf_rows, self._labels = leaf_rows, labels or Labels()
        self._tree, self._spread, self._outcome = tree, spread, outcome
        self._text = render(tree)
        self._variables = trees.variables(tree)
        self._columns = {n: columns[n] for n in self._variables if columns and n in columns}

    @property
    def tree(self) -> Node:
        return self._tree

    @cached_property
    def shown(self) -> Shown:
        """With a short name for each lookup, and without the limits of its columns."""
        return shown(self._tree)

    @property
    def outcome(self) -> Outcome | None:
        """The class that its value speaks of. None if it predicts a number."""
        return self._outcome

    @property
    def leaf_rows(self) -> tuple[int, ...]:
        """Of a tree or rules: the training rows in each leaf from the left, if it has them."""
        return self._leaf_rows

    @property
    def labels(self) -> Labels:
        """Its title, and what its columns and its target mean."""
        return self._labels

    @cached_property
    def worded(self) -> "Expression":
        """In the words of its labels. It is for showing, and reads no table."""
        labels, outcome = self._labels, self._outcome
        if not labels.columns:
            return self
        if outcome:
            yes, no = (
                labels.level(outcome.target, c) for c in (outcome.positive, outcome.negative)
            )
            name = labels.meaning(outcome.target)
            outcome = replace(outcome, target=name, positive=yes, negative=no)
        columns = {labels.meaning(name): column for name, column in self._columns.items()}
        return Expression(labels.worded(self._tree), columns, None, outcome, self._leaf_rows)

    @property
    def is_card(self) -> bool:
        return bool(self._outcome and self._outcome.risks)

    @property
    def variables(self) -> tuple[str, ...]:
        """The columns that it reads, in order of first appearance."""
        return self._variables

    @property
    def columns(self) -> Mapping[str, Column]:
        """What training saw of each variable; empty for a formula that was only parsed."""
        return MappingProxyType(self._columns)

    @property
    def spread(self) -> Spread | None:
        """How far it misses new rows, if that was measured."""
        return self._spread

    @property
    def fills(self) -> dict[str, float]:
        """The value that stands in for a gap in each numeric variable."""
        read = {node.name for node in trees.walk(self._tree) if isinstance(node, Variable)}
        return {n: c.fill for n, c in self._columns.items() if c.fill is not None and n in read}

    def notation(self, name: str) -> Notation | None:
        return self._columns[name].notation if name in self._columns else None

    @property
    def sources(self) -> dict[str, str]:
        """The table's column for each variable: `sold` for `sold_month`, and else its own."""
        return {
            name: (self.notation(name) or Notation()).source or name for name in self._variables
        }

    def __str__(self) -> str:
        return self._text
