"""The pieces of a reply, and how one is cut to a size."""

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

# Markdown with its links runs at about this many UTF-8 bytes a token.
BYTES_A_TOKEN = 3.5
# Clients count a picture by its pixels, at about this much for a viewport.
_IMAGE_TOKENS = 1400
_LINK_WRAPPING = 40
_BREAKS = (re.compile(r"\n\n"), re.compile(r"\n"), re.compile(r"[ >]"))


@dataclass(frozen=True, slots=True)
class Block:
    kind: Literal["text", "markdown", "html", "link", "json", "jpeg", "png", "gif", "webp"]
    # Base64 for a picture.
    text: str
    # The page that it came from, where one reply holds several.
    source: str | None = None

    @classmethod
    def json(cls, value: object, *, pretty: bool = True) -> "Block":
        return cls("json", _dump(value, pretty))

    @classmethod
    def picture(cls, data: bytes, media_type: str, source: str | None = None) -> "Block":
        return cls(cast(Any, media_type.removeprefix("image/")), base64.b64encode(data).decode(), source)

    @property
    def is_picture(self) -> bool:
        return self.kind in ("jpeg", "png", "gif", "webp")

    @property
    def size(self) -> int:
        """In bytes, or what its tokens come to in bytes."""
        if self.is_picture:
            return int(_IMAGE_TOKENS * BYTES_A_TOKEN)
        length = _size(self.text)
        return 2 * length + _LINK_WRAPPING if self.kind == "link" else length

    def cut(self, first: int, others: int) -> Iterator["Block"]:
        """Pieces of at most `first`, then `others` bytes. Text pieces join to the whole; JSON ones are each valid."""
        if self.kind == "json":
            pretty = "\n" in self.text
            pieces = (_dump(piece, pretty) for piece in _cut_json(json.loads(self.text), first, others, pretty))
            return (replace(self, text=piece) for piece in pieces)
        if self.is_picture or self.kind == "link":
            return iter([self])
        return (replace(self, text=piece) for piece in _cut_text(self.text, first, others))


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def _dump(value: object, pretty: bool) -> str:
    return json.dumps(
        value, ensure_ascii=False, indent=2 if pretty else None, separators=None if pretty else (",", ":")
    )


def _cut_text(text: str, room: int, others: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        length = max(1, len(text[start : start + room].encode(errors="replace")[:room].decode(errors="ignore")))
        end = start + length
        if end < len(text):
            for pattern in _BREAKS:
                if breaks := [found.end() for found in pattern.finditer(text, end - length // 4, end)]:
                    end = breaks[-1]
                    break
        yield text[start:end]
        start, room = end, others


def _cut_json(value: Any, room: int, others: int, pretty: bool) -> Iterator[Any]:
    if not isinstance(value, dict | list) or not value:
        yield value
        return
    named = isinstance(value, dict)

    def rebuilt(members: list[tuple[Any, Any]]) -> Any:
        return dict(members) if named else [member for _, member in members]

    taken: list[tuple[Any, Any]] = []
    used = 0
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        size = _size(_dump(rebuilt([(key, member)]), pretty))
        # Halves of a list's item would read as two items, so only an object's members are opened.
        pieces = (
            _cut_json(member, (room - used) * 3 // 4, others * 3 // 4, pretty) if named and size > others else [member]
        )
        for index, piece in enumerate(pieces):
            size = _size(_dump(rebuilt([(key, piece)]), pretty))
            if taken and (index or used + size > room):
                yield rebuilt(taken)
                taken, used, room = [], 0, others
            taken.append((key, piece))
            used += size
    yield rebuilt(taken)
