"""What the model has typed and chosen on the page, so that a question can say what a request changes."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from browsergate.browser.actions.form_fields import FormField
from browsergate.policy.request_body import RequestField
from browsergate.policy.requests import PageRequest

_MAX_TYPED = 50
# Shorter text stands inside other values by chance, so it counts only as a whole value.
_MIN_TRACED_LENGTH = 4


@dataclass(frozen=True)
class FieldOrigin:
    """The place on the page that a request's field comes from."""

    label: str
    # What the page showed before the model's edits, if that is known.
    before: str | None
    # What is sent, in the page's words.
    after: str
    changed: bool
    secret: bool = False
    # The text that the model typed, where that is only a part of the value.
    typed: str = ""


class Edits:
    def __init__(self) -> None:
        # Each field as it was first seen, and as it was before the latest action.
        self._first: dict[str, FormField] = {}
        self._latest: list[FormField] = []
        # Labels and texts.
        self._typed: deque[tuple[str, str]] = deque(maxlen=_MAX_TYPED)

    @property
    def any_made(self) -> bool:
        return bool(self._typed) or any(self._is_changed(each) for each in self._latest if each.kind != "hidden")

    def observe(self, fields: Sequence[FormField], editing: str | None) -> None:
        """`editing` is the label of the field that is about to be edited. A script may have filled it meanwhile."""
        fresh = editing if all(label != editing for label, _ in self._typed) else None
        self._latest = list(fields)
        self._first = {
            each.key: each if each.label == fresh and each.kind == "text" else self._first.get(each.key, each)
            for each in fields
        }

    def note_typed(self, label: str, text: str) -> None:
        if text := text.strip():
            self._typed.append((label, text))

    def reset(self) -> None:
        """For a new document, and once the edits have been sent."""
        self._first, self._latest = {}, []
        self._typed.clear()

    def carried_by(self, request: PageRequest) -> bool:
        return any(self._typed_in(field.value) for field in request.fields) if self._typed else False

    def origin(self, field: RequestField) -> FieldOrigin | None:
        value, typed = _with_newlines(field.value), self._typed_in(field.value)
        source = self._source(field, value, typed)
        if source is None:
            return typed and FieldOrigin(typed[0], None, value, changed=True, typed=typed[1])
        first = self._first[source.key]
        after = source.shown if value == source.value else value
        changed = value != first.value and (source.kind != "hidden" or typed is not None)
        label = source.label or (typed[0] if typed else "")
        return FieldOrigin(label, first.shown, after, changed, source.secret, typed[1] if typed else "")

    def unticked(self, request: PageRequest) -> Iterator[FieldOrigin]:
        """A form says that a box was cleared by leaving it out."""
        names = {field.name for field in request.parsed_body.fields}
        if request.parsed_body.format in ("form", "multipart") and any(each.name in names for each in self._latest):
            for each in self._latest:
                if each.kind == "checkbox" and self._is_changed(each) and not each.value:
                    yield FieldOrigin(each.label or each.name, "on", "off", changed=True)

    def _source(self, field: RequestField, value: str, typed: tuple[str, str] | None) -> FormField | None:
        named = [each for each in self._latest if each.name and each.name in (field.name, *field.keys[-1:])]
        holding = [each for each in named or self._latest if value and each.value == value]
        if named:
            return next(iter(holding), named[0])
        edited = (each for each in holding if each.secret or (self._is_changed(each) and each.kind != "hidden"))
        typed_into = (each for each in self._latest if typed and typed[0] == each.label and typed[1] == value.strip())
        return next(edited, None) or next(typed_into, None)

    def _is_changed(self, field: FormField) -> bool:
        return field.value != self._first[field.key].value

    def _typed_in(self, value: str) -> tuple[str, str] | None:
        whole = _with_newlines(value).strip()
        found = (
            (label, text)
            for label, text in reversed(self._typed)
            if text == whole or (len(text) >= _MIN_TRACED_LENGTH and text in whole)
        )
        return next(found, None)


def _with_newlines(text: str) -> str:
    """A form sends each line break as CRLF."""
    return text.replace("\r\n", "\n")
