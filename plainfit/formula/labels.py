"""What columns mean and what their codes are called. Labels change words, and no prediction."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from plainfit.formula.tree import Call, Equals, Missing, Node, Variable

_NUMBERED = r"-?\d+(?:\.\d+)?\s*="


class Label(NamedTuple):
    meaning: str
    codes: dict[str, str]


def read_label(text: str) -> Label:
    """From text such as "Chest pain; 1=typical; 2=atypical", or "Sex (1 = male, 0 = female)"."""
    text = re.sub(rf"\(({_NUMBERED}[^()]*)\)$", r";\1", " ".join(text.split()))
    first, *parts = re.split(rf";|(?:^|[,:] ?)(?={_NUMBERED})", text)
    pairs = [[side.strip() for side in part.partition("=")[::2]] for part in parts]
    words = [first.strip(), *(code for code, name in pairs if not name)]
    codes = {re.sub(r"^(-?\d+)\.0+$", r"\1", code): name for code, name in pairs if code and name}
    return Label("; ".join(filter(None, words)), codes)


@dataclass(frozen=True)
class Labels:
    columns: Mapping[str, str] = field(default_factory=dict)  # texts for `read_label`
    target: str = ""  # its column's name
    title: str = ""
    action: str = ""  # what to do with a row that is called positive

    def __bool__(self) -> bool:
        return bool(self.columns or self.title or self.action)

    @cached_property
    def _read(self) -> dict[str, Label]:
        return {name: read_label(text) for name, text in self.columns.items()}

    def meaning(self, name: str) -> str:
        """Its name if it has no label, and with its name if that alone tells it from another."""
        if name not in self._read or not (meaning := self._read[name].meaning):
            return name
        shared = sum(label.meaning == meaning for label in self._read.values()) > 1
        return f"{meaning} ({name})" if shared else meaning

    def codes(self, name: str) -> dict[str, str]:
        return self._read[name].codes if name in self._read else {}

    def level(self, name: str, code: str) -> str:
        names = self.codes(name)
        said = names.get(code, code)
        return f"{said} ({code})" if [*names.values()].count(said) > 1 else said

    def only(self, names: Iterable[str]) -> "Labels":
        """Those of these columns and of the target."""
        kept = (name for name in (self.target, *names) if name in self.columns)
        return replace(self, columns={name: self.columns[name] for name in kept})

    def worded(self, node: Node) -> Node:
        """With meanings for names, and names for codes."""
        match node:
            case Call(op, args):
                return Call(op, tuple(map(self.worded, args)))
            case Equals(name, code):
                return Equals(self.meaning(name), self.level(name, code))
            case Variable(name) | Missing(name):
                return type(node)(self.meaning(name))
        return node

    def to_fields(self) -> dict[str, Any]:
        texts = {"target": self.target, "title": self.title, "action": self.action}
        return {"columns": dict(self.columns), **texts}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Labels":
        columns, texts = fields["columns"], [fields[key] for key in ("target", "title", "action")]
        if not all(type(text) is str for text in (*columns.values(), *texts)):
            raise ValueError(fields)
        return cls(columns, *texts)
