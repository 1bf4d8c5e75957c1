"""URLs, parsed as a browser parses them, so that what is judged is what is fetched."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

import ada_url

from browsergate.errors import InvalidInput, PolicyDenied, TooLarge

MAX_URL_LENGTH = 32_768
DEFAULT_PORTS = {"http": 80, "https": 443}
# Splits a URL as Ada has written it, with every delimiter escaped. Asking Ada for each part takes four times as long.
_SERIALIZED = re.compile(
    r"(https?)://(?:([^/@]*)@)?(?P<host>\[[^/]*\]|[^/:]+)(?::(\d+))?(/[^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.DOTALL
)
_HOST_AND_PORT = re.compile(r"[\w.-]+:\d+(?:[/?#]|$)")


@dataclass(frozen=True, slots=True)
class Site:
    """A host (lower case, ASCII, no final dot, IPv6 in brackets) and a port."""

    host: str
    port: int

    def __str__(self) -> str:
        return self.host if self.port in DEFAULT_PORTS.values() else f"{self.host}:{self.port}"


@dataclass(frozen=True, slots=True)
class Url:
    href: str
    scheme: str
    site: Site
    path: str
    query: str
    fragment: str
    # Taken out of `href`, so that printing a URL or resolving a link against it cannot spread them.
    credentials: tuple[str, str] | None = field(default=None, repr=False, compare=False)

    @classmethod
    def parse(cls, text: str, base: "Url | None" = None) -> "Url":
        text = text.strip().removeprefix("\ufeff")
        if len(text) > MAX_URL_LENGTH:
            raise TooLarge(f"the URL has {len(text):,} characters; the limit is {MAX_URL_LENGTH:,}.")
        try:
            if base is None and _HOST_AND_PORT.match(text):
                raise ValueError("a host that would be read as a scheme")
            href = ada_url.URL(text, base.href if base else None).href
            parts = _SERIALIZED.fullmatch(href)
            if parts and parts["host"].endswith(".."):
                raise ValueError("without its dots, the host could be read as an address")
        except ValueError:
            raise InvalidInput(
                f"{text[:200]!r} is not a URL. Give a whole one, such as https://example.com/."
            ) from None
        if parts is None:
            raise PolicyDenied(f"{href.partition(':')[0]}: URLs are never opened. Use an http or https URL.")
        scheme, login, host, port, path, query, fragment = parts.groups("")
        credentials = None
        if login:
            name, _, password = login.partition(":")
            credentials, href = (unquote(name), unquote(password)), f"{scheme}://{href[parts.start('host') :]}"
        site = Site(host.rstrip("."), int(port or DEFAULT_PORTS[scheme]))
        return cls(href, scheme, site, path, query, fragment, credentials)

    @property
    def origin(self) -> str:
        port = "" if self.site.port == DEFAULT_PORTS[self.scheme] else f":{self.site.port}"
        return f"{self.scheme}://{self.site.host}{port}"

    def __str__(self) -> str:
        return self.href


def site_key(url: Url) -> str:
    """The same for a site's http, https and www spellings."""
    return str(url.site).removeprefix("www.")


def normal_host(text: str) -> str:
    """Returns the canonical form of a host name or address. Raises ValueError if the text is more than a host."""
    if ":" in text and not text.startswith("["):
        text = f"[{text}]"
    if re.search(r"[/\\?#@*\s]", text) or re.search(r"\]:", text):
        raise ValueError(f"{text!r} is not a host name or address")
    try:
        host = ada_url.URL(f"http://{text}/").hostname.removesuffix(".")
    except ValueError:
        raise ValueError(f"{text!r} is not a host name or address") from None
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*|\[[\da-f:]+\]", host):
        raise ValueError(f"{text!r} is not a host name or address")
    return host
