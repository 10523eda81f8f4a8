"""Flags that several commands share."""

import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from plainfit.errors import PlainfitError
from plainfit.problem.options import OPTIONS, SearchOptions

if TYPE_CHECKING:
    from plainfit.taste import Taste

Command = Callable[..., None]

_RENAMED = {"n_jobs": "--jobs", "n_questions": "--questions", "random_state": "--seed"} | {
    name: declared.flag for name, declared in OPTIONS.items() if declared.flag
}


def flag(argument: str) -> str:
    """The flag for one of the library's arguments."""
    return _RENAMED.get(argument) or f"--{argument}".replace("_", "-")


def option(metavar: str, help: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, **limits)


def gathering(
    argument: str, flags: Iterable[inspect.Parameter], gather: Callable[..., object]
) -> Callable[[Command], Command]:
    """Puts flags in the place of a command's argument, which gets `gather` of their values."""
    flags = list(flags)

    def decorate(command: Command) -> Command:
        parameters = [
            p.replace(kind=p.KEYWORD_ONLY)
            for own in inspect.signature(command).parameters.values()
            for p in (flags if own.name == argument else [own])
        ]

        @functools.wraps(command)
        def gathered(**given: Any) -> None:
            given[argument] = gather(**{p.name: given.pop(p.name) for p in flags})
            command(**given)

        gathered.__dict__["__signature__"] = inspect.Signature(parameters)
        gathered.__annotations__ = {p.name: p.annotation for p in parameters}
        return gathered

    return decorate


def _search_flag(name: str) -> inspect.Parameter:
    declared, default = OPTIONS[name], getattr(SearchOptions, name)
    annotation = Annotated[declared.type, option(declared.metavar, declared.help, flag(name))]  # type: ignore[name-defined]
    default = None if default == () else default
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


# Gives a command a flag for each option of the search, gathered in its argument `search`.
searches = gathering("search", map(_search_flag, OPTIONS), dict)


def load_taste(name: str | None) -> "Taste | str | None":
    from plainfit.taste import Taste

    if name in (None, "size", "phi"):
        return name
    if not Path(str(name)).exists():
        raise PlainfitError(f"There is no file {name}; give --taste a saved taste, size or phi.")
    return Taste.load(str(name))
