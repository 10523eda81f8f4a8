"""What a formula may look like."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from plainfit.errors import Option, PlainfitError
from plainfit.formula import Formula
from plainfit.formula.constants import constant_places
from plainfit.formula.forms import FORMS
from plainfit.formula.operators import DEFAULT_OPERATORS
from plainfit.formula.tree import Equals, Missing, Variable, size
from plainfit.problem.options import MAX_SIZE, OPTIONS, SearchOptions

_EVOLVED_SIZE = 40


@dataclass
class SearchSettings(SearchOptions):
    """The options, checked and filled in. Every limit holds for the formula as printed."""

    operators: tuple[str, ...] = DEFAULT_OPERATORS
    forms: tuple[str, ...] = field(default=("formula",), kw_only=True)
    validation_fraction: float = field(default=0.0, kw_only=True)
    # Off for a search that takes every row as it is, and is judged in some other way.
    cross_validated: bool = field(default=True, kw_only=True)

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            given = getattr(self, name)
            value = getattr(SearchSettings, name) if given is None else option.check(name, given)
            setattr(self, name, value)
        self._check_required()
        self._check_forms()
        for name in self.increasing:
            if name in self.decreasing:
                raise PlainfitError(f"{name!r} is both increasing and decreasing; choose one.")

    @property
    def evolved_size(self) -> int:
        """The largest that the evolutionary search tries. An additive model may be larger."""
        return self.max_size or max(_EVOLVED_SIZE, min(5 * len(self.required_variables), MAX_SIZE))

    def mentions(self, name: str) -> bool:
        """Whether any option names the column."""
        listed = self.required_variables, self.excluded_variables, self.increasing, self.decreasing
        typed = " ".join([*self.start_from, self.template or ""])
        return any(name in names for names in (*listed, self.units or ())) or bool(
            re.search(rf"(?<!\w){re.escape(name)}(?!\w)", typed)
        )

    def _check_forms(self) -> None:
        if self.points and self.forms not in (SearchSettings.forms, ("card",)):
            raise PlainfitError(
                Option("points"), " asks for cards alone, so leave it out or ", Option("forms"), "."
            )
        self.forms = ("card",) if self.points else self.forms
        if self.template and (own := set(self.forms) - {"formula", "any"}):
            raise PlainfitError(
                f"A {FORMS[min(own)].noun} has its own form, so leave out ", Option("template"), "."
            )

    def _check_required(self) -> None:
        count = len(self.required_variables)
        for name in self.required_variables:
            if name in self.excluded_variables:
                raise PlainfitError(f"{name!r} is both required and excluded; choose one.")
        if self.max_variables is not None and count > self.max_variables:
            raise PlainfitError(
                f"{count} variables are required but at most {self.max_variables} are allowed; "
                "require fewer or allow more."
            )

    def check_attainable(self, leaves: Sequence[Variable | Equals | Missing]) -> None:
        """Refuses limits that even the smallest formula over these inputs would break."""
        least = {leaf.name: size(leaf) for leaf in sorted(leaves, key=size, reverse=True)}
        if self.required_variables:
            what = f"with {', '.join(map(repr, self.required_variables))}"
            smallest = sum(least[name] + 1 for name in self.required_variables) - 1
        elif self.max_constants != 0:
            return
        elif least:
            what, smallest = "without constants", min(least.values())
        else:
            raise PlainfitError(
                "No input varies, so a formula can only be a constant; raise ",
                Option("max_constants"),
                " from 0.",
            )
        if self.max_size and smallest > self.max_size:
            raise PlainfitError(
                f"A formula {what} has a size of at least {smallest}; raise ",
                Option("max_size"),
                f" from {self.max_size}.",
            )

    def violation(self, formula: Formula) -> str | None:
        """The limit that the formula breaks, in words, or None."""
        if self.max_size and formula.size > self.max_size:
            return f"its size, {formula.size}, is above the largest size, {self.max_size}"
        if self.max_variables is not None and len(formula.variables) > self.max_variables:
            return f"it has more variables than the {self.max_variables} allowed"
        if self.max_terms is not None and formula.terms > self.max_terms:
            return f"it has more terms than the {self.max_terms} allowed"
        limit = self.max_constants
        if limit is not None and len(constant_places(formula.tree)) > limit:
            return f"it has more constants than the {limit} allowed"
        for name in self.required_variables:
            if name not in formula.variables:
                return f"it lacks the required variable {name!r}"
        return None
