"""Parses the body and the query of a request into flat fields."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from email.parser import BytesParser
from email.policy import HTTP
from itertools import islice
from typing import Any, Literal
from urllib.parse import parse_qsl

# "text" and "binary" bodies have no fields of their own, and are one field named "body".
BodyFormat = Literal["empty", "json", "form", "multipart", "xml", "text", "binary"]
FieldPath = tuple[str | int, ...]

MAX_PARSED_BYTES = 2_000_000
_MAX_FIELDS = 50_000
_MAX_DEPTH = 64
_FORM = re.compile(r"[^\s=&]+=\S*")
_BRACKETED = re.compile(r"[^\[\]]+")
_XML_ELEMENT = re.compile(r"<(?:[\w.-]{1,40}:)?([A-Za-z_][\w.-]{0,80})(?:\s[^<>]{0,2000})?/?>([^<]*)")


@dataclass(frozen=True, slots=True)
class RequestField:
    """One value that a request sends."""

    # Member names and list indexes, from the outside in. A form field has one part.
    path: FieldPath
    value: str
    # The name of the file, for a file in a multipart body. `value` then describes its bytes, if they can be seen.
    file: str | None = None

    @property
    def name(self) -> str:
        parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.path)
        return "".join(parts).removeprefix(".") or "body"

    @property
    def keys(self) -> tuple[str, ...]:
        """The names on its path without list indexes. Those of a form's `user[tags][0]` are `user` and `tags`."""
        names = (name for part in self.path if isinstance(part, str) for name in _BRACKETED.findall(part))
        return tuple(name for name in names if not name.isdecimal())


@dataclass(frozen=True, slots=True)
class RequestBody:
    format: BodyFormat
    fields: tuple[RequestField, ...] = ()


@dataclass(frozen=True, slots=True)
class _JsonObject:
    """Keeps repeated names, since parsers disagree on which of them counts."""

    members: list[tuple[str, Any]]


def parse_body(body: bytes, content_type: str) -> RequestBody:
    if not body:
        return RequestBody("empty")
    binary = RequestBody("binary", (RequestField((), describe_bytes(body)),))
    if len(body) > MAX_PARSED_BYTES:
        return binary
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == "multipart/form-data":
        parts = tuple(_multipart_fields(body, content_type))
        return RequestBody("multipart", parts) if parts else binary
    try:
        text = body.decode()
    except UnicodeDecodeError:
        return binary
    if "grpc" in media_type or "proto" in media_type:
        return binary
    if (fields := _json_fields(text)) is not None:
        return RequestBody("json", fields)
    if text.lstrip().startswith("<") and "xml" in media_type:
        elements = _XML_ELEMENT.findall(text)
        return RequestBody("xml", tuple(RequestField((tag,), content.strip()) for tag, content in elements))
    if media_type == "application/x-www-form-urlencoded" or _FORM.fullmatch(text):
        return RequestBody("form", form_fields(text))
    return RequestBody("text", (RequestField((), text),))


def form_fields(text: str) -> tuple[RequestField, ...]:
    return tuple(RequestField((name,), value) for name, value in parse_qsl(text, keep_blank_values=True))


def expand_json(fields: Iterable[RequestField]) -> tuple[RequestField, ...]:
    """Replaces each field whose value is JSON with the fields of that value."""
    return tuple(inner for each in fields for inner in _json_fields(each.value, each.path) or (each,))


def _json_fields(text: str, path: FieldPath = ()) -> tuple[RequestField, ...] | None:
    """The leaves of a JSON object or array, or of JSON Lines. None for any other text, and for one too large."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        try:
            value = _load(text)
        except ValueError:
            value = [_load(line) for line in text.splitlines() if line.strip()]
        fields = tuple(islice(leaves(value, path), _MAX_FIELDS + 1))
    except (ValueError, RecursionError):
        return None
    return fields if len(fields) <= _MAX_FIELDS else None


def leaves(value: Any, path: FieldPath = ()) -> Iterator[RequestField]:
    """Flattens a JSON value. Raises ValueError if it is nested too deeply."""
    if len(path) > _MAX_DEPTH:
        raise ValueError("nested too deeply")
    members: list[tuple[str, Any]] | list[tuple[int, Any]]
    if isinstance(value, _JsonObject | dict):
        members, empty = value.members if isinstance(value, _JsonObject) else list(value.items()), "{}"
    elif isinstance(value, list):
        members, empty = list(enumerate(value)), "[]"
    else:
        members, empty = [], value if isinstance(value, str) else json.dumps(value)
    if not members:
        yield RequestField(path, empty)
    for part, member in members:
        yield from leaves(member, (*path, part))


def describe_bytes(content: bytes) -> str:
    return f"{len(content):,} bytes, SHA-256 {hashlib.sha256(content).hexdigest()}"


def _load(text: str) -> Any:
    return json.loads(text, object_pairs_hook=_JsonObject, parse_float=str)


def _multipart_fields(body: bytes, content_type: str) -> Iterator[RequestField]:
    head = f"Content-Type: {content_type}\r\n\r\n".encode()
    for part in BytesParser(policy=HTTP).parsebytes(head + body).iter_parts():
        name, file = str(part.get_param("name", "", "content-disposition")), part.get_filename()
        payload = part.get_payload(decode=True)
        content = payload if isinstance(payload, bytes) else b""
        if file is None:
            yield RequestField((name,), content.decode(errors="replace"))
        else:
            yield RequestField((name,), describe_bytes(content) if content else "", file)
