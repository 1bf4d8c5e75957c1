"""A write as a person is shown it: every field, its secrets masked, and what cannot be seen said outright."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from email.parser import BytesParser
from email.policy import HTTP
from typing import Any
from urllib.parse import parse_qsl

from browsergate.browser.graphql import operation
from browsergate.browser.request import PageRequest
from browsergate.browser.writes import effective_method
from browsergate.policy.urls import Url
from browsergate.scope.redaction import MASK, Redactor, is_secret_name

Fields = list[tuple[str, str]]
_MAX_FIELDS = 60
_LONGEST_VALUE = 1000
_LONGEST_NAME = 120
_LONGEST_URL = 2000
_LONGEST_PARSED = 2_000_000
_FORM = re.compile(r"[^\s=&]+=\S*")


@dataclass(frozen=True)
class WritePreview:
    # An HTTP method, or DOWNLOAD, UPLOAD, WEBSOCKET or WEBMCP.
    method: str
    url: Url
    summary: str
    # What an approval for the session, or for always, would cover.
    covers: str | None = None
    fields: tuple[tuple[str, str], ...] = ()
    caveats: tuple[str, ...] = ()
    fingerprint: str = ""
    # Any approval of it holds for the rest of the session.
    for_session: bool = False
    # The method on the wire, if the request asks to be treated as another.
    sent_as: str | None = None


def of_request(request: PageRequest, redactor: Redactor, uploads: Mapping[str, str]) -> WritePreview:
    """`uploads` describes the files that were given to the page, by name."""
    url, method = request.url, effective_method(request)
    fields, caveats = shown(_body_fields(request, uploads), redactor)
    if not request.whole:
        caveats.append("It holds a file or a stream whose bytes the browser does not show.")
    if method != request.method:
        caveats.append(f"It is sent as {request.method}, and asks the site to treat it as {method}.")
    elif method == "GET":
        caveats.append("It is a GET, but its control or its address says that it changes something.")
    if operation(request) == "mutation":
        caveats.append("It is a GraphQL mutation. Allowing its path would allow every mutation.")
    address = _cut(redactor.scrub(url.href), _LONGEST_URL)
    covers = f"{method} {url.origin}{url.path}"
    return WritePreview(
        method,
        url,
        f"{method} {address}",
        covers if redactor.redact(covers) == covers else None,
        tuple(fields),
        tuple(caveats),
        # A hash of a body that holds a password would let the password be guessed from the audit log.
        fingerprint(f"{request.method} {redactor.redact(url.href)}", fields if _has_mask(fields) else request.body),
        sent_as=request.method if request.method != method else None,
    )


def shown(fields: Fields, redactor: Redactor) -> tuple[Fields, list[str]]:
    """The fields, and a caveat if any are left out. Secrets go before the cut, so that no part of one is left."""
    kept = []
    for name, value in fields[:_MAX_FIELDS]:
        masked = f"{MASK} ({len(value)} characters)" if value and is_secret_name(name) else redactor.scrub(value)
        kept.append((_cut(redactor.scrub(name), _LONGEST_NAME), _cut(masked, _LONGEST_VALUE)))
    left_out = len(fields) - len(kept)
    return kept, [f"{left_out} more fields are not shown."] if left_out else []


def flattened(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and value:
        for name, member in value.items():
            yield from flattened(member, f"{path}.{name}" if path else name)
    elif isinstance(value, list) and value:
        for index, member in enumerate(value):
            yield from flattened(member, f"{path}[{index}]")
    elif isinstance(value, _Members):
        for name, member in value.pairs or [("", "{}")]:
            yield from flattened(member, f"{path}.{name}".strip("."))
    else:
        yield path or "body", value if isinstance(value, str) else json.dumps(value)


def fingerprint(head: str, body: object) -> str:
    return hashlib.sha256(
        f"{head}\n".encode() + (body if isinstance(body, bytes) else ascii(body).encode())
    ).hexdigest()


@dataclass(frozen=True)
class _Members:
    """A JSON object with its repeated names, of which a site may take either."""

    pairs: list[tuple[str, Any]]


def _body_fields(request: PageRequest, uploads: Mapping[str, str]) -> Fields:
    body = request.body
    if not body:
        return []
    if len(body) > _LONGEST_PARSED:
        return [("body", _binary(body))]
    if request.media_type == "multipart/form-data":
        return list(_parts(request, uploads)) or [("body", _binary(body))]
    try:
        text = body.decode()
    except UnicodeDecodeError:
        return [("body", _binary(body))]
    try:
        return list(flattened(json.loads(text, object_pairs_hook=_Members, parse_float=str)))
    except (ValueError, RecursionError):
        is_form = request.media_type == "application/x-www-form-urlencoded" or _FORM.fullmatch(text)
        return parse_qsl(text, keep_blank_values=True) if is_form else [("body", text)]


def _parts(request: PageRequest, uploads: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    for part in BytesParser(policy=HTTP).parsebytes(head + request.body).iter_parts():
        name, file = str(part.get_param("name", "", "content-disposition")), part.get_filename()
        content = part.get_payload(decode=True)
        content = content if isinstance(content, bytes) else b""
        if file is None:
            yield name, content.decode(errors="replace")
        elif content or not file:
            yield name, f"file {file}, {_binary(content)}" if content else "no file"
        else:
            yield name, f"file {file}, {uploads.get(file, 'made by the page')}"


def _binary(body: bytes) -> str:
    return f"{len(body):,} bytes, SHA-256 {hashlib.sha256(body).hexdigest()}"


def _has_mask(fields: Fields) -> bool:
    return any(MASK in value for _, value in fields)


def _cut(text: str, longest: int) -> str:
    text = text.encode(errors="replace").decode()
    return text if len(text) <= longest else f"{text[:longest]}… ({len(text) - longest:,} more characters)"
