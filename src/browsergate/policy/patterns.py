"""Parses and matches the site and URL patterns of the config."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Self
from urllib.parse import unquote

from pydantic_core import core_schema

from browsergate.policy.urls import Site, Url, normal_host

_SITE = re.compile(r"(?:https?://)?(?P<wild>\*\.)?(?P<host>\[[^\]]*\]|[^:/]+)(?::(?P<port>\d{1,5}))?/?", re.IGNORECASE)
_URL = re.compile(r"(?:(?P<scheme>https?)://)?(?P<site>[^/]+)(?P<path>/.*)?", re.IGNORECASE)


class StringValue:
    """A value that a config gives as one string."""

    @classmethod
    def parse(cls, text: str) -> Self:
        raise NotImplementedError

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        def read(value: object) -> StringValue:
            if isinstance(value, cls):
                return value
            if not isinstance(value, str):
                raise ValueError(f"expected text in quotes, not {value!r}")
            return cls.parse(value.strip())

        return core_schema.no_info_plain_validator_function(read, serialization=core_schema.to_string_ser_schema())


@dataclass(frozen=True)
class SitePattern(StringValue):
    """`vendor.example`, `*.vendor.example` (subdomains alone) or `*`; on any port, unless one is given."""

    host: str
    subdomains: bool = False
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _SITE.fullmatch(text.strip())
        if not found or int(found["port"] or 0) > 65535:
            raise ValueError(
                f"{text!r} is not a site. Write example.com, *.example.com or localhost:3000, with no path"
            )
        port = int(found["port"]) if found["port"] else None
        if found["host"] == "*" and not found["wild"]:
            return cls("*", port=port)
        return cls(normal_host(found["host"]), bool(found["wild"]), port)

    @classmethod
    def from_address(cls, text: str) -> Self:
        """Parses what a person types or pastes to name a site: a pattern, or a whole URL."""
        return cls.parse(re.split(r"[/?#]", re.sub(r"^\s*https?://", "", text, flags=re.I))[0].rpartition("@")[2])

    def matches(self, site: Site) -> bool:
        if self.port is not None and self.port != site.port:
            return False
        return site.host.endswith(f".{self.host}") if self.subdomains else self.host in ("*", site.host)

    def __str__(self) -> str:
        return f"{'*.' if self.subdomains else ''}{self.host}{'' if self.port is None else f':{self.port}'}"


@dataclass(frozen=True)
class UrlPattern(StringValue):
    """A site pattern, then a path in which `*` stands for anything. The query plays no part."""

    scheme: str | None
    site: SitePattern
    path: str

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _URL.fullmatch(text.strip())
        if not found or "?" in text:
            raise ValueError(f"{text!r} is not a URL pattern. Write one like example.com/api/*, with no query")
        scheme = found["scheme"] and found["scheme"].lower()
        return cls(scheme, SitePattern.parse(found["site"]), found["path"] or "/*")

    def matches(self, url: Url) -> bool:
        if self.scheme not in (None, url.scheme) or not self.site.matches(url.site):
            return False
        return fnmatchcase(_normalize_path(url.path), unquote(self.path).replace("[", "[[]"))

    def __str__(self) -> str:
        return f"{f'{self.scheme}://' if self.scheme else ''}{self.site}{self.path}"


def _normalize_path(path: str) -> str:
    """Reads a path as many servers do: they decode `%2F`, drop `;` parameters and then resolve `..`."""
    kept: list[str] = []
    for segment in re.split(r"[/\\]+", unquote(path))[1:]:
        name = segment.partition(";")[0]
        if name == "..":
            kept = kept[:-1]
        elif name != ".":
            kept.append(name)
    return "/" + "/".join(kept)


def any_matches(patterns: tuple[SitePattern, ...], site: Site) -> bool:
    return any(pattern.matches(site) for pattern in patterns)
