"""The operation of a request: its method, its path without ids, and whatever names its action.

An approval for a session or for good covers one operation, so one endpoint that does many things is many operations.
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from browsergate.policy.graphql import graphql_call
from browsergate.policy.request_body import RequestField
from browsergate.policy.requests import SAFE_METHODS, PageRequest
from browsergate.policy.vocabulary import CHANGE_NOUNS, is_change_verb, split_words, word_set

# Fields whose value is the action, by their lower-case name without punctuation.
ACTION_FIELDS = word_set("""
    action act method methodname cmd command op operation operationname do func function fn fnindex wsfunction task
    route restroute procedure rpc rpcids call verb intent endpoint service controller handler apiname eventtarget
""")
# Fields whose value may be the action, or may only be data.
QUALIFYING_FIELDS = word_set("type mode event kind submit commit button module model object requesttype")
# Persisted GraphQL documents are named by these alone.
_DOCUMENT_IDS = word_set("sha256hash docid documentid queryid queryhash")
_ACTION_HEADERS = ("x-amz-target", "soapaction", "next-action", "x-action", "x-rpc-method", "x-apollo-operation-name")
# The members that hold a batch's calls, or the one call that an envelope wraps.
_ENVELOPES = word_set("requests calls batch operations actions commands params request components updates payload")
_BATCH_TARGETS = word_set("url path relativeurl uri")
_STATEMENT_FIELDS = word_set("sql sqlquery statement stmt query q")
_STATEMENT_VERBS = re.compile(
    r"\b(?:select|insert|update|delete|drop|alter|create|truncate|grant|revoke|merge|replace|call|exec)\b(?=\s)", re.I
)
_ID = re.compile(r"\d+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=.*\d)[\da-f]{12,}|[\dA-HJKMNP-TV-Z]{26}", re.I)
_PLAIN_NAME = re.compile(r"[\w./:$#{}@*-]{1,120}")
_NOT_ALPHANUMERIC = re.compile(r"[^a-z\d]")
_MAX_NAMES = 12


@dataclass(frozen=True)
class Operation:
    method: str
    origin: str
    # With `{id}` in place of each id.
    path: str
    # Sorted, such as ("action=edit",) or ("mutation:deleteIssue",). A batch has those of all its members.
    names: tuple[str, ...] = ()

    def __str__(self) -> str:
        """This text is what a lasting rule stores."""
        return " ".join([self.method, f"{self.origin}{self.path}", *self.names])


def operation_of(request: PageRequest) -> Operation:
    names = sorted(set(_names(request)))
    if len(names) > _MAX_NAMES:
        names[_MAX_NAMES:] = [f"others={_digest(' '.join(names))}"]
    return Operation(request.effective_method, request.url.origin, generalise_ids(request.url.path), tuple(names))


def generalise_ids(path: str) -> str:
    return "/".join("{id}" if is_id(segment) else segment for segment in path.split("/"))


def is_id(segment: str) -> bool:
    return bool(_ID.fullmatch(segment))


def field_key(name: str) -> str:
    """One spelling for `methodName`, `method_name` and `__METHODNAME`."""
    return _NOT_ALPHANUMERIC.sub("", name.lower())


def header_actions(request: PageRequest) -> list[tuple[str, str]]:
    return [(name, request.headers[name].strip('" ')) for name in _ACTION_HEADERS if name in request.headers]


def is_call_field(field: RequestField) -> bool:
    """Whether it belongs to the call itself or to a member of its batch, and not to the data that is sent."""
    return bool(field.keys) and all(field_key(key) in _ENVELOPES for key in field.keys[:-1])


def is_action_field(field: RequestField) -> bool:
    if not is_call_field(field) or field.keys[-1] == "_method":
        return False
    key = field_key(field.keys[-1])
    return key in ACTION_FIELDS or (key.endswith("action") and not key.endswith(("transaction", "reaction", "raction")))


def is_batch_target(field: RequestField) -> bool:
    """Whether it is the address of one member of a batch of HTTP requests."""
    in_list = any(isinstance(part, int) for part in field.path)
    return in_list and is_call_field(field) and field_key(field.keys[-1]) in _BATCH_TARGETS


def is_statement_field(field: RequestField) -> bool:
    return not field.keys or field_key(field.keys[-1]) in _STATEMENT_FIELDS


def _names(request: PageRequest) -> Iterator[str]:
    for header, value in header_actions(request):
        yield _name(header, value)
    if graphql := graphql_call(request):
        yield from graphql.names
    if request.parsed_body.format == "binary" and request.method not in SAFE_METHODS:
        yield "body=unread"
    for field in request.fields:
        key = field_key(field.keys[-1]) if field.keys else ""
        if field.keys[-1:] == ("_method",) or (graphql and key == "operationname"):
            continue
        if key in _DOCUMENT_IDS or is_action_field(field):
            yield _name(field.keys[-1], field.value)
        elif is_batch_target(field):
            yield _name(field.keys[-1], generalise_ids(unquote(field.value.partition("?")[0])))
        elif is_statement_field(field) and not graphql:
            yield from (f"statement={verb.lower()}" for verb in _STATEMENT_VERBS.findall(field.value))
        elif key in ACTION_FIELDS | QUALIFYING_FIELDS and _names_change(field.value):
            yield _name(field.keys[-1], field.value)
        elif is_call_field(field) and _is_switch(field):
            yield _name(field.keys[-1], "")


def _names_change(value: str) -> bool:
    words = split_words(value)
    return len(words) <= 6 and any(is_change_verb(word) or word in CHANGE_NOUNS for word in words)


def _is_switch(field: RequestField) -> bool:
    """A field named for a change, such as the submit button `_delete` or the flag `purge=true`."""
    words = split_words(field.keys[-1])
    return field.value.lower() not in ("false", "0", "null") and any(map(is_change_verb, words))


def _name(key: str, value: str) -> str:
    key, value = (text if not text or _PLAIN_NAME.fullmatch(text) else _digest(text) for text in (key, _joined(value)))
    return f"{key}={value}" if value else key


def _joined(value: str) -> str:
    return "_".join(value.split())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
