"""Recognises what a page sends for its own sake: telemetry, drafts and preferences."""

import re
from typing import Literal

from browsergate.policy.operations import Operation, is_id, operation_of
from browsergate.policy.requests import PageRequest
from browsergate.policy.vocabulary import is_change_verb, split_words, word_set

Housekeeping = Literal["draft", "preference", "presence"]

_TELEMETRY = word_set("analytics telemetry collect rum metrics insights vitals matomo piwik pageview pageviews")
# On another site these are usually a tracker's. They may also be a calendar's events or a payment's capture.
_THIRD_PARTY_TELEMETRY = word_set(
    "track tracking beacon pixel event events log logs stats ingest capture batch httpapi"
)
_SENTRY = re.compile(r"/api/\d+/(?:envelope|store)/?$")
_HOUSEKEEPING: dict[Housekeeping, frozenset[str]] = {
    "draft": word_set("draft drafts autosave stash stashedit checkpoint checkpoints serializeforcache"),
    "preference": word_set("preference preferences pref prefs options layout theme uistate recents"),
    "presence": word_set("heartbeat keepalive ping presence typing seen viewed visit visits impression impressions"),
}
_SAVING = word_set("save set update put sync create edit")
_OWNERS = _SAVING | word_set("user users me my ui view client editor default current")
_COMMITTING_LABEL = re.compile(
    r"\b(?:save|submit|apply|update|confirm|send|create|add|post|publish|commit|deploy|set|change|enable|disable|turn"
    r"|reset|store|speichern|enregistrer|guardar|salvar?|opslaan)\b|保存",
    re.IGNORECASE,
)


def housekeeping_kind(operation: Operation) -> Housekeeping | None:
    """Goes by the names of the operation and the end of its path."""
    *folders, last = ["", *(segment for segment in operation.path.split("/") if segment and segment != "{id}")]
    words = {word for name in (*operation.names, last) for word in split_words(name)}
    if operation.method == "DELETE" or any(is_change_verb(word) and word not in _SAVING for word in words):
        return None
    keys = [name.partition("=")[0] for name in operation.names]
    if len(set(keys)) < len(keys):
        # The members of a batch may do anything beside it.
        return None
    # In `/settings/user` and `PUT /workspaces/main` the last segment only says whose they are.
    if operation.method != "POST" or _OWNERS.issuperset(split_words(last)) or "settings" in words:
        words.update(split_words("".join(folders[-1:])))
    if ("settings" in words and not words.isdisjoint(_OWNERS - _SAVING)) or (
        "workspaces" in words and operation.method == "PUT"
    ):
        return "preference"
    return next((kind for kind, names in _HOUSEKEEPING.items() if not words.isdisjoint(names)), None)


def is_state_upload(request: PageRequest) -> bool:
    """Whether it stores the page's layout or preferences whole, so that the answer would tell the page nothing."""
    is_json = request.whole and request.parsed_body.format == "json"
    return request.method == "PUT" and is_json and housekeeping_kind(operation_of(request)) == "preference"


def is_telemetry(request: PageRequest) -> bool:
    if request.kind == "CSPViolationReport" or _SENTRY.search(request.url.path):
        return True
    return _is_post_to_no_item(request) and not _TELEMETRY.isdisjoint(split_words(request.url.path))


def may_be_telemetry(request: PageRequest) -> bool:
    """Whether a request to another site is a beacon or is named as trackers name theirs."""
    if not _is_post_to_no_item(request):
        return False
    words = split_words(request.url.path) or ["/"]
    return request.kind == "Ping" or len(words[-1]) <= 2 or not _THIRD_PARTY_TELEMETRY.isdisjoint(words)


def _is_post_to_no_item(request: PageRequest) -> bool:
    """`/payments/7/capture` acts on an item. A number at the start of a path is only a version."""
    return request.effective_method == "POST" and not any(map(is_id, request.url.path.split("/")[2:]))


def is_committing_label(label: str) -> bool:
    """Whether a control says that it saves or applies something. One with an ellipsis opens a dialog."""
    return bool(_COMMITTING_LABEL.search(label)) and "…" not in label and "..." not in label


def label_names(label: str, operation: Operation) -> bool:
    """Whether the control and the operation share a word, as "Capture" and `/payments/7/capture` do."""
    named = {word.removesuffix("s") for name in (operation.path, *operation.names) for word in split_words(name)}
    return any(len(word) > 3 and word.removesuffix("s") in named - {"api"} for word in split_words(label))
