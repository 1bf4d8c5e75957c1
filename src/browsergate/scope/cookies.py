"""One scope's cookies, shared by the HTTP client and the browser.

The jar follows RFC 6265 and the Public Suffix List as browsers do. The standard library's jar does neither: it takes
`nas` and `nas.local` for one host, and lets one `github.io` site set another's cookies.
"""

import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from browsergate.policy.addresses import LOOPBACK, known_addresses
from browsergate.policy.domains import is_public_suffix
from browsergate.policy.urls import Url

_SESSION = -1
_MAX_COOKIES = 3000
_MAX_COOKIE_LENGTH = 4096
_MAX_AGE = re.compile(r"-?[0-9]{1,18}")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


@dataclass(frozen=True)
class _StoredCookie:
    name: str
    value: str
    # With a leading dot if it also goes to subdomains.
    domain: str
    path: str
    expires: float
    http_only: bool
    secure: bool
    same_site: str

    @property
    def expired(self) -> bool:
        return 0 <= self.expires <= time.time()

    def goes_to(self, url: Url) -> bool:
        host = url.site.host
        to_host = f".{host}".endswith(self.domain) if self.domain.startswith(".") else host == self.domain
        to_path = url.path == self.path or url.path.startswith(self.path.removesuffix("/") + "/")
        return to_host and to_path and not self.expired and (not self.secure or _is_secure(url))


class CookieJar:
    """Cookies are exported and replaced as dictionaries in the shape of a browser's storage state."""

    def __init__(self) -> None:
        self._cookies: dict[tuple[str, str, str], _StoredCookie] = {}

    def __len__(self) -> int:
        return len(self._cookies)

    def header(self, url: Url) -> str | None:
        sent = sorted((each for each in self._cookies.values() if each.goes_to(url)), key=lambda each: -len(each.path))
        return "; ".join(f"{each.name}={each.value}" if each.name else each.value for each in sent) or None

    def receive(self, url: Url, set_cookie: Iterable[str]) -> None:
        for line in set_cookie:
            if cookie := _parse(line, url):
                self._store(cookie)

    def export(self) -> list[dict[str, Any]]:
        return [_exported(cookie) for cookie in self._cookies.values() if not cookie.expired]

    def replace(self, cookies: Iterable[Mapping[str, Any]]) -> None:
        self._cookies.clear()
        for cookie in cookies:
            self._store(_imported(cookie))

    def _store(self, cookie: _StoredCookie) -> None:
        key = cookie.domain, cookie.path, cookie.name
        if cookie.expired:
            self._cookies.pop(key, None)
        elif key in self._cookies or len(self._cookies) < _MAX_COOKIES:
            self._cookies[key] = cookie


def _parse(line: str, url: Url) -> _StoredCookie | None:
    """None for a Set-Cookie header that a browser would ignore."""
    pair, *parts = line.split(";")
    if len(pair) > _MAX_COOKIE_LENGTH or _CONTROL_CHARACTER.search(line) or not pair.strip(" ="):
        return None
    name, value = (part.strip() for part in (pair.split("=", 1) if "=" in pair else ("", pair)))
    attributes = {key.strip().lower(): text.strip() for key, _, text in (part.partition("=") for part in parts)}
    domain, path = _domain(attributes.get("domain", ""), url.site.host), attributes.get("path", "")
    path = path if path.startswith("/") else url.path.rpartition("/")[0] or "/"
    secure, prefix = "secure" in attributes, name.lower().partition("-")[0]
    if domain is None or (secure and not _is_secure(url)) or (prefix in ("__secure", "__host") and not secure):
        return None
    if prefix == "__host" and (domain.startswith(".") or path != "/"):
        return None
    same_site = attributes.get("samesite", "").capitalize()
    same_site = same_site if same_site in ("Strict", "None") else "Lax"
    return _StoredCookie(name, value, domain, path, _expiry(attributes), "httponly" in attributes, secure, same_site)


def _domain(asked: str, host: str) -> str | None:
    asked = asked.lower().removeprefix(".")
    if not asked:
        return host
    if known_addresses(host) or is_public_suffix(asked):
        return host if asked == host else None
    return f".{asked}" if f".{host}".endswith(f".{asked}") else None


def _expiry(attributes: Mapping[str, str]) -> float:
    if _MAX_AGE.fullmatch(max_age := attributes.get("max-age", "")):
        return max(int(time.time()) + int(max_age), 0)
    try:
        date = parsedate_tz(attributes.get("expires", ""))
        return max(mktime_tz(date), 0) if date else _SESSION
    except (ValueError, OverflowError):
        return _SESSION


def _is_secure(url: Url) -> bool:
    """Browsers count this machine as secure, and send it Secure cookies over plain HTTP."""
    return url.scheme == "https" or any(address in LOOPBACK for address in known_addresses(url.site.host))


def _exported(cookie: _StoredCookie) -> dict[str, Any]:
    return {
        "name": cookie.name,
        "value": cookie.value,
        "domain": cookie.domain,
        "path": cookie.path,
        "expires": cookie.expires,
        "httpOnly": cookie.http_only,
        "secure": cookie.secure,
        "sameSite": cookie.same_site,
    }


def _imported(cookie: Mapping[str, Any]) -> _StoredCookie:
    expires = cookie.get("expires", _SESSION)
    return _StoredCookie(
        name=cookie["name"],
        value=cookie["value"],
        domain=cookie["domain"].lower(),
        path=cookie.get("path", "/"),
        expires=int(expires) if expires >= 0 else _SESSION,
        http_only=bool(cookie.get("httpOnly")),
        secure=bool(cookie.get("secure")),
        same_site=cookie.get("sameSite", "Lax"),
    )
