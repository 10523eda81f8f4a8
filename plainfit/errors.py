"""The error and the warnings that Plainfit addresses to its users."""

from collections.abc import Callable


class Option(str):
    """An option's name in a message, as in `PlainfitError("Set ", Option("digits"), " to 3.")`.

    The library spells it as an argument, and the command as a flag.
    """

    __slots__ = ()


class Sentence(str):
    """Text that remembers the options in it, for a note that may become a warning or an error."""

    parts: tuple[str, ...]

    def __new__(cls, *parts: str) -> "Sentence":
        sentence = super().__new__(cls, "".join(parts))
        sentence.parts = tuple(p for part in parts for p in getattr(part, "parts", [part]))
        return sentence

    def filled(self, **values: object) -> "Sentence":
        """As `format` would fill it."""
        return Sentence(*(p if isinstance(p, Option) else p.format(**values) for p in self.parts))


class RowNote(str):
    """A note that names rows to the table's owner. What is handed on gets `anonymous` instead."""

    anonymous: str

    def __new__(cls, text: str, anonymous: str) -> "RowNote":
        note = super().__new__(cls, text)
        note.anonymous = anonymous
        return note

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (self.anonymous,)


def anonymous(note: str) -> str:
    return note.anonymous if isinstance(note, RowNote) else note


class _Message(Exception):
    def __init__(self, *parts: str) -> None:
        super().__init__("".join(parts))
        self.parts = Sentence(*parts).parts

    @property
    def option(self) -> str | None:
        """The name of the option to change, if there is one."""
        return next((str(part) for part in self.parts if isinstance(part, Option)), None)

    def spelled(self, spell: Callable[[str], str]) -> str:
        return "".join(spell(part) if isinstance(part, Option) else part for part in self.parts)


class PlainfitError(_Message, ValueError):
    """Something that the user can put right. The message is one plain sentence on how."""


class PlainfitWarning(_Message, UserWarning):
    """The result stands, but the user should know something about it."""


class DoubtWarning(PlainfitWarning):
    """The result may mislead, as when an identifier or a copy of the target is an input."""


class ClassesWarning(PlainfitWarning):
    """A target that looks like classes is being predicted as a number."""


def printable(text: str) -> str:
    """With control characters spelled out, so that a column's name cannot drive the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
