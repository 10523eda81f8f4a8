"""The `plainfit` command. Each subcommand imports what it needs when it runs, to start quickly."""

import io
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from plainfit.cli.backup import backup, restore
from plainfit.cli.explain import explain
from plainfit.cli.export import export
from plainfit.cli.fit import fit
from plainfit.cli.options import flag
from plainfit.cli.predict import predict
from plainfit.cli.simulate import simulate
from plainfit.cli.terminal import say
from plainfit.cli.up import swap, up
from plainfit.errors import PlainfitError, PlainfitWarning

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (up, fit, predict, explain, simulate, swap, export, backup, restore):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"plainfit {version('plainfit')}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find short formulas that predict a table's target, and that you find easy to read."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("always", PlainfitWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"Warning: {_with_flags(message)}")
        try:
            app(prog_name="plainfit")
        except PlainfitError as error:
            _fail(_with_flags(error))
        except OSError as error:
            what = f"Cannot use {error.filename}" if error.filename else "Cannot go on"
            _fail(f"{what} ({error.strerror or error}); put that right and try again.")
        except MemoryError:
            _fail("There is not enough memory; use fewer rows or columns.")


def _with_flags(message: object) -> str:
    """The library's messages name its arguments, which are flags here."""
    if isinstance(message, PlainfitError | PlainfitWarning):
        return message.spelled(flag)
    return str(message)


def _fail(message: str) -> NoReturn:
    say(message)
    sys.exit(1)
