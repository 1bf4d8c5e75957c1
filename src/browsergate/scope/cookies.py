"""One scope's cookies, shared by the HTTP client and the browser."""

from collections.abc import Iterable, Mapping
from email.message import Message
from http import cookiejar
from http.cookiejar import Cookie, DefaultCookiePolicy
from typing import Any
from urllib.request import Request

from browsergate.policy.addresses import LOOPBACK, known_addresses
from browsergate.policy.urls import Url

_POLICY = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain, strict_domain=True)


class CookieJar:
    """Cookies go in and out in the shape that Playwright gives them."""

    def __init__(self) -> None:
        self._jar = cookiejar.CookieJar(_POLICY)

    def __len__(self) -> int:
        return len(self._jar)

    def header(self, url: Url) -> str | None:
        if not self:
            return None
        request = _request(url)
        self._jar.add_cookie_header(request)
        return request.get_header("Cookie")

    def receive(self, url: Url, set_cookie: Iterable[str]) -> None:
        response = _Response()
        for value in set_cookie:
            response.headers["Set-Cookie"] = value
        if response.headers:
            self._jar.extract_cookies(response, _request(url))  # type: ignore[arg-type]

    def export(self) -> list[dict[str, Any]]:
        self._jar.clear_expired_cookies()
        return [_exported(cookie) for cookie in self._jar]

    def replace(self, cookies: Iterable[Mapping[str, Any]]) -> None:
        self._jar.clear()
        for cookie in cookies:
            self._jar.set_cookie(_imported(cookie))


class _Response:
    def __init__(self) -> None:
        self.headers = Message()

    def info(self) -> Message:
        return self.headers


def _request(url: Url) -> Request:
    # Browsers count this machine as secure, and send it Secure cookies over plain HTTP.
    local = any(address in LOOPBACK for address in known_addresses(url.site.host))
    return Request(f"{'https' if local else url.scheme}://{url.site.host}{url.path}")


def _exported(cookie: Cookie) -> dict[str, Any]:
    attributes = {name.lower(): value for name, value in vars(cookie)["_rest"].items()}
    same_site = (attributes.get("samesite") or "Lax").capitalize()
    # The standard library files a host without a dot under "<host>.local".
    dotless = (
        cookie.domain.lstrip(".").count(".") == 1 and cookie.domain.endswith(".local") and "mdns" not in attributes
    )
    return {
        "name": cookie.name,
        "value": cookie.value or "",
        "domain": cookie.domain.lstrip(".").removesuffix(".local") if dotless else cookie.domain,
        "path": cookie.path,
        "expires": cookie.expires or -1,
        "httpOnly": "httponly" in attributes,
        "secure": cookie.secure,
        "sameSite": same_site if same_site in ("Strict", "None") else "Lax",
    }


def _imported(cookie: Mapping[str, Any]) -> Cookie:
    domain, expires = cookie["domain"], cookie.get("expires", -1)
    attributes = {"SameSite": cookie.get("sameSite", "Lax")} | ({"HttpOnly": ""} if cookie.get("httpOnly") else {})
    if domain.endswith(".local"):
        attributes["mdns"] = ""
    return Cookie(
        version=0,
        name=cookie["name"],
        value=cookie["value"],
        port=None,
        port_specified=False,
        domain=domain if "." in domain else f"{domain}.local",
        domain_specified=domain.startswith("."),
        domain_initial_dot=domain.startswith("."),
        path=cookie.get("path", "/"),
        path_specified=True,
        secure=cookie.get("secure", False),
        expires=int(expires) if expires >= 0 else None,
        discard=expires < 0,
        comment=None,
        comment_url=None,
        rest=attributes,
    )
