"""An HTTP request that a page or a tool wants to make."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from browsergate.policy.request_body import RequestBody, RequestField, expand_json, form_fields, parse_body
from browsergate.policy.urls import Url

# The HTTP and WebDAV specifications define these as changing nothing.
SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "PROPFIND", "REPORT", "SEARCH", "QUERY"})
_OVERRIDE_HEADERS = ("x-http-method-override", "x-http-method", "x-method-override")


@dataclass(frozen=True)
class PageRequest:
    # An HTTP method. DOWNLOAD, UPLOAD, WEBSOCKET and WEBMCP stand for what is judged like a request.
    method: str
    url: Url
    # Chromium's resource type: Document, XHR, Fetch, Ping, Image and so on.
    kind: str = "Fetch"
    # By lower-case name.
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    # False when the body holds files or a stream, whose bytes Chromium does not show.
    whole: bool = True

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def is_scripted(self) -> bool:
        """Whether a script sent it and can read the answer."""
        return self.kind in ("XHR", "Fetch")

    @cached_property
    def parsed_body(self) -> RequestBody:
        return parse_body(self.body, self.headers.get("content-type", ""))

    @cached_property
    def query_fields(self) -> tuple[RequestField, ...]:
        return form_fields(self.url.query)

    @cached_property
    def fields(self) -> tuple[RequestField, ...]:
        """The fields of the query and the body. A value that is itself JSON is given as its own fields."""
        return expand_json((*self.query_fields, *self.parsed_body.fields))

    @cached_property
    def effective_method(self) -> str:
        """Frameworks let a header or a `_method` field stand in for the method. A safe one is not believed."""
        named = [self.headers.get(name, "") for name in _OVERRIDE_HEADERS]
        if self.body or "method" in self.url.query.lower():
            named += [each.value for each in self.fields if each.path and str(each.path[-1]).lower() == "_method"]
        unsafe = (name.upper() for name in named if name.isalpha() and name.upper() not in SAFE_METHODS)
        return next(unsafe, self.method)

    def __str__(self) -> str:
        return f"{self.method} {self.url.origin}{self.url.path[:120]}"
