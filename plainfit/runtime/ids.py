"""Ids. They become parts of subjects and keys, so only hexadecimal digits are ever accepted."""

import hashlib
import re

from google.protobuf.message import Message


def derive_id(*parts: Message | bytes) -> str:
    """The same parts give the same id, which makes a repeated call harmless."""
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else part.SerializeToString(deterministic=True)
        digest.update(hashlib.sha256(data).digest())
    return digest.hexdigest()[:24]


def link_id(token: str) -> str:
    """For a personal link, this is also the participant's id, which the page calls their code."""
    return derive_id(b"link", token.encode())


def is_id(text: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{24}", text) is not None
