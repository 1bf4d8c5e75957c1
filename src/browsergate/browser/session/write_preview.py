"""A write as a person is shown it: what it changes, every field with secrets masked, and what cannot be seen."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from browsergate.browser.session.edits import Edits, FieldOrigin
from browsergate.browser.session.text_changes import cut, describe_changes, excerpt_around
from browsergate.policy.operations import Operation, operation_of
from browsergate.policy.read_evidence import names_change
from browsergate.policy.request_body import RequestField
from browsergate.policy.requests import PageRequest
from browsergate.scope.redaction import MASK, Redactor, is_secret_field

Fields = tuple[tuple[str, str], ...]

_MAX_FIELDS = 60
_MAX_VALUE_LENGTH = 1000
_MAX_NAME_LENGTH = 120
_MAX_URL_LENGTH = 2000
# A longer value is described by what changed in it.
_MAX_QUOTED_LENGTH = 120
_MAX_CHANGES = 6


@dataclass(frozen=True)
class WritePreview:
    # Whole and unmasked, so it is never stored. Its method may also be DOWNLOAD, UPLOAD, WEBSOCKET or WEBMCP.
    request: PageRequest
    summary: str
    # Completes a sentence about the control, as in 'sends this: Name set to "Pilots"'.
    effect: str
    # What an approval for the session, or for always, would cover.
    covers: str | None = None
    fields: Fields = ()
    caveats: tuple[str, ...] = ()
    fingerprint: str = ""
    # Any approval of it holds for the rest of the session.
    for_session: bool = False
    # Only an HTTP request has one.
    operation: Operation | None = None
    may_be_read: bool = False


def preview_request(request: PageRequest, redactor: Redactor, uploads: Mapping[str, str], edits: Edits) -> WritePreview:
    """`uploads` describes the files that were given to the page, by name."""
    operation, method = operation_of(request), request.effective_method
    sent = [_with_file(each, uploads) for each in request.parsed_body.fields]
    origins = [edits.origin(each) for each in sent]
    fields, caveats = shown_fields(sent, redactor, origins)
    if not request.whole:
        caveats.append("It holds a file or a stream whose bytes the browser does not show.")
    if method != request.method:
        caveats.append(f"It is sent as {request.method}, and asks the site to treat it as {method}.")
    elif method == "GET":
        caveats.append("It is a GET, but its control or its address says that it changes something.")
    changed = [(field, origin) for field, origin in zip(sent, origins, strict=True) if origin and origin.changed]
    changes = [_change(field, origin, redactor) for field, origin in changed]
    changes += [_change(RequestField((), ""), origin, redactor) for origin in edits.unticked(request)]
    changes += [f"the file {field.file}" for field in sent if field.file]
    # A hash of a body that holds a password would let the password be guessed from the audit log.
    hashed = fields if any(MASK in value for _, value in fields) else request.body
    return WritePreview(
        request,
        f"{method} {cut(redactor.scrub(request.url.href), _MAX_URL_LENGTH)}",
        _effect(operation, list(dict.fromkeys(changes))),
        str(operation) if redactor.redact(str(operation)) == str(operation) else None,
        fields,
        tuple(caveats),
        fingerprint(f"{request.method} {redactor.redact(request.url.href)}", hashed),
        operation=operation,
        may_be_read=method == "POST" and request.whole and not names_change(operation),
    )


def shown_fields(
    fields: Iterable[RequestField], redactor: Redactor, origins: Iterable[FieldOrigin | None] = ()
) -> tuple[Fields, list[str]]:
    """The fields, and a caveat if any are left out. Those that were changed are never among them."""
    known = iter(origins)
    listed = [(field, next(known, None)) for field in fields]
    changed_first = sorted(range(len(listed)), key=lambda at: not ((origin := listed[at][1]) and origin.changed))
    kept = [listed[at] for at in sorted(changed_first[:_MAX_FIELDS])]
    shown = tuple((_name(field, origin, redactor), _value(field, origin, redactor)) for field, origin in kept)
    return shown, [f"{len(listed) - len(kept)} more fields are not shown."] if len(listed) > len(kept) else []


def fingerprint(head: str, body: object) -> str:
    return hashlib.sha256(
        f"{head}\n".encode() + (body if isinstance(body, bytes) else ascii(body).encode())
    ).hexdigest()


def _with_file(field: RequestField, uploads: Mapping[str, str]) -> RequestField:
    if field.file is None:
        return field
    content = field.value or uploads.get(field.file, "made by the page")
    return RequestField(
        field.path, f"file {field.file}, {content}" if field.file or field.value else "no file", field.file
    )


def _name(field: RequestField, origin: FieldOrigin | None, redactor: Redactor) -> str:
    label = _label(origin) if origin else ""
    name = f"{field.name} ({label})" if label and label.lower() != field.name.lower() else field.name
    return cut(redactor.scrub(name), _MAX_NAME_LENGTH)


def _label(origin: FieldOrigin) -> str:
    return origin.label.strip(" :*")[:60]


def _is_secret(field: RequestField, origin: FieldOrigin | None) -> bool:
    return bool(field.value) and (bool(origin and origin.secret) or is_secret_field(field.name, field.value))


def _value(field: RequestField, origin: FieldOrigin | None, redactor: Redactor) -> str:
    """Secrets go before the cut, so that no part of one is left."""
    if _is_secret(field, origin):
        return f"{MASK} ({len(field.value)} characters)"
    if origin and len(field.value) > _MAX_VALUE_LENGTH and (edited := _edited_part(origin, redactor)):
        return f"{len(field.value):,} characters, {edited}"
    return cut(redactor.scrub(field.value), _MAX_VALUE_LENGTH)


def _edited_part(origin: FieldOrigin, redactor: Redactor) -> str | None:
    after, typed = redactor.scrub(origin.after), redactor.scrub(origin.typed)
    if origin.before and origin.before != origin.after:
        return f"changed only here: {describe_changes(redactor.scrub(origin.before), after)}"
    if typed and typed in after and len(typed) < len(after):
        return f"with what was typed here: {excerpt_around(after, typed)}"
    return "as the page had them" if origin.before and not origin.changed else None


def _change(field: RequestField, origin: FieldOrigin, redactor: Redactor) -> str:
    label = redactor.scrub(_label(origin) or field.name)
    before, after = (redactor.scrub(text) for text in (origin.before or "", origin.after))
    if _is_secret(field, origin) or after == MASK:
        return f"{label} (a secret)"
    if max(len(before), len(after)) > _MAX_QUOTED_LENGTH and (edited := _edited_part(origin, redactor)):
        return f"{label}, {cut(edited, 3 * _MAX_QUOTED_LENGTH)}"
    if before and not after:
        return f'{label} emptied (it was "{cut(before, _MAX_QUOTED_LENGTH)}")'
    was = f' changed from "{cut(before, _MAX_QUOTED_LENGTH)}"' if before else " set"
    return f'{label}{was} to "{cut(after, _MAX_QUOTED_LENGTH)}"'


def _effect(operation: Operation, changes: list[str]) -> str:
    if changes:
        more = f"; and {len(changes) - _MAX_CHANGES} more" if len(changes) > _MAX_CHANGES else ""
        return f"sends this: {'; '.join(changes[:_MAX_CHANGES])}{more}"
    what = ", ".join(operation.names[:3]) or operation.path
    kind = "deletes" if operation.method == "DELETE" else "may change"
    return f"sends a request that {kind} something ({cut(what, _MAX_NAME_LENGTH)})"
