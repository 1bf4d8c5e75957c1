"""Picks out the values in a profile that are credentials, so that they are masked wherever a page shows them.

Masking every value would damage pages, because cookies and storage also hold languages, user names and the ids in
links.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from browsergate.scope.redaction import is_secret_name
from browsergate.scope.scope import Scope
from browsergate.vault.storage_state import StorageKey, StorageState

_JWT = re.compile(r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*")
_UUID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_OPAQUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=.~|-]{32,}")
_NOT_A_TOKEN = re.compile(r"\s|^/|^https?:|^[^@]+@[\w.-]+$|^\d{4}-\d\d-\d\d")
# Every known value costs a pass over each reply, and a site decides how many there are.
_MAX_CREDENTIALS = 200
_MAX_DEPTH = 12


def credentials(state: StorageState) -> set[str]:
    return set(islice(_all(state), _MAX_CREDENTIALS))


def is_new_login(stored: StorageState, initial: StorageState, final: StorageState) -> bool:
    """Whether a browser that went from `initial` to `final` holds a login that can replace the `stored` one.

    Many sites give an anonymous visitor a session cookie too. So every entry that held a credential must be there
    again, and the person must have changed at least one of them.
    """
    keys = [key for key, entry in stored.entries.items() if any(_all(StorageState({key: entry})))] or stored.entries

    def value(state: StorageState, key: StorageKey) -> object:
        entry = state.entries.get(key, {})
        return entry.get("value", entry)

    return all(key in final.entries for key in keys) and any(value(initial, key) != value(final, key) for key in keys)


def learn_credentials(scope: Scope) -> set[str]:
    """Finds the credentials that a scope holds for its sites, and has its redactor mask them from now on."""
    sites = tuple(site for each in scope.confinements.values() for site in each)
    found = credentials(StorageState.of(scope.cookies.export(), scope.storage).within(sites))
    for value in found:
        scope.redactor.add(value)
    return found


def _all(state: StorageState) -> Iterator[str]:
    for cookie in state.cookies:
        guarded = cookie.get("httpOnly") or is_secret_name(cookie["name"])
        for value in dict.fromkeys((cookie["value"].strip('"'), unquote(cookie["value"]).strip('"'))):
            if _is_token(value, 8) if guarded else (_OPAQUE.fullmatch(value) and not _UUID.fullmatch(value)):
                yield value
        yield from _inside(unquote(cookie["value"]), "", 0)
    for key, entry in state.entries.items():
        if key.kind == "localStorage":
            yield from _inside(entry["value"], key.name, 0)
        elif key.kind == "indexedDB":
            for store in entry.get("stores", ()):
                for record in store.get("records", ()):
                    name = f"{store.get('name')} {record.get('key')}"
                    yield from _inside(record.get("value", record.get("valueEncoded")), name, 0)


def _inside(value: object, name: str, depth: int) -> Iterator[str]:
    if depth > _MAX_DEPTH:
        return
    if isinstance(value, list) and value[:1] == ["o"]:
        # Playwright writes an object that JSON cannot hold as ["o", name, value, name, value].
        value = dict(zip(map(str, value[1::2]), value[2::2], strict=False))
    if isinstance(value, dict):
        for member, item in value.items():
            yield from _inside(item, name if member == "value" else member, depth + 1)
    elif isinstance(value, list):
        for item in value:
            yield from _inside(item, name, depth + 1)
    elif isinstance(value, str):
        if value.startswith(("{", "[", '"')):
            try:
                parsed = json.loads(value)
            except (ValueError, RecursionError):
                return
            yield from _inside(parsed, name, depth + 1)
            return
        value = value.removeprefix("Bearer ")
        if _JWT.fullmatch(value) or (is_secret_name(name) and _is_token(value, 12)):
            yield value


def _is_token(value: str, shortest: int) -> bool:
    mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return (shortest if mixed else 16) <= len(value) <= 8192 and not _NOT_A_TOKEN.search(value)
