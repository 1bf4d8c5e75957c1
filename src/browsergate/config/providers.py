"""The `[search]` and `[hosted]` tables of the config file."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, NonNegativeFloat, PositiveInt, StringConstraints, model_validator

from browsergate.errors import GateError
from browsergate.policy.section import Section
from browsergate.policy.urls import Url

_ENDPOINTS = {
    "bing": "https://www.bing.com/search",
    "duckduckgo": "https://html.duckduckgo.com/html/",
    "brave": "https://api.search.brave.com/res/v1/web/search",
}


def _http_url(text: str) -> str:
    try:
        Url.parse(text)
    except GateError:
        # The text is not repeated, since it may hold a password.
        raise ValueError("expected a whole URL that starts with http:// or https://") from None
    return text


HttpUrl = Annotated[str, AfterValidator(_http_url)]
Region = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1, max_length=40)]


class SearchSettings(Section):
    engine: Literal["bing", "duckduckgo", "brave", "searxng", "hosted"] = "bing"
    # Unset means the engine's own endpoint.
    url: HttpUrl | None = None
    # Where DuckDuckGo is asked when Bing fails, or false for nowhere. Unset means its own endpoint.
    fallback: HttpUrl | Literal[False] | None = None

    @model_validator(mode="after")
    def _has_an_endpoint(self) -> Self:
        if self.engine == "searxng" and not self.url:
            raise ValueError('SearXNG needs the url of an instance, such as "https://searx.example/search"')
        if self.engine == "hosted" and self.url:
            raise ValueError("the hosted service's address is hosted.url. Leave url out here")
        return self

    @property
    def endpoint(self) -> Url | None:
        """None for the hosted service."""
        address = self.url or _ENDPOINTS.get(self.engine)
        if address is None:
            return None
        url = Url.parse(address)
        return Url.parse(f"{address.rstrip('/')}/search") if url.path == "/" and not url.query else url

    @property
    def fallback_endpoint(self) -> Url | None:
        """Whoever names an endpoint has chosen where queries go, so no other is added unasked."""
        address = _ENDPOINTS["duckduckgo"] if self.fallback is None and not self.url else self.fallback
        return Url.parse(address) if address and self.engine == "bing" else None


class Prices(Section):
    """Estimated prices in US dollars. The service reports the real cost only for sessions."""

    credit: NonNegativeFloat = 0.001
    page: NonNegativeFloat = 0.001
    proxied_page: NonNegativeFloat = 0.01
    search: NonNegativeFloat = 0.005
    agent_step: NonNegativeFloat = 0.02
    browser_hour: NonNegativeFloat = 0.1


class HostedSettings(Section):
    # Unset means HYPERBROWSER_BASE_URL, or else the service's own address.
    url: HttpUrl | None = None
    region: Region | None = None
    # "browser" reads every page over CDP, where each of its requests is judged.
    reads: Literal["job", "browser"] = "job"
    # The service ends a session after this long, even if it was never told to stop.
    session_minutes: PositiveInt = 30
    request_seconds: PositiveInt = 30
    # What `useProxy` takes when a call does not go to the service.
    proxy: HttpUrl | None = None
    prices: Prices = Prices()
