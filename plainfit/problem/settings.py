"""What a formula may look like."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.constants import constant_places
from plainfit.formula.operators import DEFAULT_OPERATORS, check_operators
from plainfit.search.kernel.layout import MAX_SIZE


@dataclass(frozen=True)
class SearchSettings:
    """Every limit holds for the formula as printed."""

    operators: tuple[str, ...] = DEFAULT_OPERATORS
    max_size: int = 40
    max_variables: int | None = None
    max_constants: int | None = None
    digits: int | None = None
    required_variables: tuple[str, ...] = ()
    excluded_variables: tuple[str, ...] = ()
    start_from: tuple[str, ...] = ()
    validation_fraction: float = 0.2

    def __post_init__(self) -> None:
        object.__setattr__(self, "operators", check_operators(self.operators))
        for name in ("required_variables", "excluded_variables", "start_from"):
            object.__setattr__(self, name, _texts(getattr(self, name)))
        check_count("max_size", self.max_size, 1, MAX_SIZE)
        for name, low, high in (
            ("max_variables", 1, None),
            ("max_constants", 0, None),
            ("digits", 1, 15),
        ):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name), low, high)
        fraction: object = self.validation_fraction
        if not (isinstance(fraction, Real) and 0 <= float(fraction) <= 0.5):
            raise PlainfitError(f"Set validation_fraction between 0 and 0.5, not to {fraction!r}.")
        self._check_required()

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
        if self.max_size < 2 * count - 1:
            raise PlainfitError(
                f"A formula with {count} required variables has a size of at least "
                f"{2 * count - 1}; raise the largest size from {self.max_size}."
            )

    def breach(self, formula: Formula) -> str | None:
        """The limit that the formula breaks, in words, or None."""
        if formula.size > self.max_size:
            return f"its size, {formula.size}, is above the largest size, {self.max_size}"
        if self.max_variables is not None and len(formula.variables) > self.max_variables:
            return f"it has more variables than the {self.max_variables} allowed"
        limit = self.max_constants
        if limit is not None and len(constant_places(formula.tree)) > limit:
            return f"it has more constants than the {limit} allowed"
        for name in self.required_variables:
            if name not in formula.variables:
                return f"it lacks the required variable {name!r}"
        return None


def check_count(name: str, value: object, low: int, high: int | None = None) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not (whole and isinstance(value, Integral) and low <= int(value) <= (high or int(value))):
        span = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise PlainfitError(f"Set {name} to a whole number {span}, not to {value!r}.")


def _texts(given: Iterable[object] | None) -> tuple[str, ...]:
    items = [] if given is None else [given] if isinstance(given, str | Formula) else given
    return tuple(dict.fromkeys(map(str, items)))
