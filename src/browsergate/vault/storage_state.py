"""A profile's cookies and web storage, and the merging of changes from calls that overlap."""

import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from browsergate.errors import GateError
from browsergate.policy.patterns import SitePattern, any_matches
from browsergate.policy.urls import Url

Json = dict[str, Any]


class StorageKey(NamedTuple):
    kind: Literal["cookie", "localStorage", "indexedDB"]
    # A cookie's domain, or an origin.
    place: str
    name: str
    path: str = ""


@dataclass(frozen=True)
class StorageState:
    """Playwright's storage state, as one entry for each cookie, local storage item and IndexedDB database."""

    entries: Mapping[StorageKey, Json] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, cookies: Iterable[Mapping[str, Any]], origins: Iterable[Mapping[str, Any]] = ()) -> Self:
        now = time.time()
        entries = {
            StorageKey("cookie", cookie["domain"], cookie["name"], cookie["path"]): dict(cookie)
            for cookie in cookies
            if not 0 <= cookie.get("expires", -1) <= now
        }
        for origin in origins:
            for kind in ("localStorage", "indexedDB"):
                entries |= {
                    StorageKey(kind, origin["origin"], item["name"]): dict(item) for item in origin.get(kind) or ()
                }
        return cls(entries)

    @classmethod
    def decode(cls, plain: bytes) -> Self:
        return cls.of(**json.loads(plain))

    def encode(self) -> bytes:
        return json.dumps({"cookies": self.cookies, "origins": self.origins}).encode()

    @property
    def cookies(self) -> list[Json]:
        return [dict(entry) for key, entry in self.entries.items() if key.kind == "cookie"]

    @property
    def origins(self) -> list[Json]:
        origins: dict[str, Json] = {}
        for key, entry in self.entries.items():
            if key.kind != "cookie":
                origin = origins.setdefault(key.place, {"origin": key.place, "localStorage": []})
                origin.setdefault(key.kind, []).append(dict(entry))
        return list(origins.values())

    @property
    def sites(self) -> tuple[SitePattern, ...]:
        """The sites that it holds something for."""
        found = {site for key in self.entries for site in _sites(key)}
        return tuple(sorted(found, key=lambda site: (site.host, site.subdomains, site.port or 0)))

    def counts(self) -> dict[str, int]:
        kinds = [key.kind for key in self.entries]
        return {
            "cookies": kinds.count("cookie"),
            "localStorage": kinds.count("localStorage"),
            "indexedDB": kinds.count("indexedDB"),
        }

    def within(self, sites: tuple[SitePattern, ...]) -> "StorageState":
        """Returns only the entries that those sites can read."""
        return StorageState({key: entry for key, entry in self.entries.items() if _readable(key, sites)})

    def merged(self, before: "StorageState", after: "StorageState", *, prevail: bool) -> "StorageState":
        """This state with the step from `before` to `after` applied.

        Where someone else has changed the same entry meanwhile, theirs stays, unless `prevail` and this step gave it a
        new value. A removal or a mere renewal never undoes another's sign-in.
        """
        entries = dict(self.entries)
        for key in before.entries.keys() | after.entries.keys():
            old, new, latest = before.entries.get(key), after.entries.get(key), entries.get(key)
            if new == old:
                continue
            contested = _value(latest) != _value(old)
            if new is None:
                if not contested:
                    entries.pop(key, None)
            elif not contested or (prevail and _value(new) != _value(old)):
                entries[key] = new
        return StorageState(entries)


def _value(entry: Json | None) -> object:
    return entry and entry.get("value", entry)


def _sites(key: StorageKey) -> list[SitePattern]:
    try:
        if key.kind != "cookie":
            return [SitePattern.parse(str(Url.parse(key.place).site))]
        host = SitePattern.parse(key.place.removeprefix(".")).host
    except (GateError, ValueError):
        return []
    if host == "*":
        return []
    return [SitePattern(host), SitePattern(host, subdomains=True)] if key.place[0] == "." else [SitePattern(host)]


def _readable(key: StorageKey, sites: tuple[SitePattern, ...]) -> bool:
    if key.kind != "cookie":
        try:
            return any_matches(sites, Url.parse(key.place).site)
        except GateError:
            return False
    # Cookies know no ports, and one with a leading dot goes to every subdomain.
    host, shared = key.place.removeprefix("."), key.place.startswith(".")
    return any(
        site.host == "*"
        or (host.endswith(f".{site.host}") if site.subdomains else host == site.host)
        or (shared and f".{site.host}".endswith(key.place))
        for site in sites
    )
