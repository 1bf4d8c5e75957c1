"""Why a navigation failed, in words."""

from browsergate.egress.socks_proxy import SocksProxy
from browsergate.errors import FetchFailed, GateError, RenderFailed
from browsergate.policy.urls import Url


class UntrustedCertificate(FetchFailed):
    """The browser does not know the authority behind a site's certificate, or finds the certificate invalid."""


def navigation_error(url: Url, error: str, proxy: SocksProxy | None) -> GateError:
    """`error` is Chromium's name for it. Only the proxy knows why a connection was not made."""
    if proxy and url.site in proxy.failures:
        return proxy.failures[url.site]
    if "ERR_CERT" in error:
        return UntrustedCertificate(
            f"the certificate of {url.site} is not trusted ({error}). If a company authority issued it, add that to "
            "the system's certificates."
        )
    if "ERR_SSL" in error:
        return FetchFailed(f"the TLS handshake with {url.site} failed. If it speaks plain HTTP, use http://.")
    if "PROXY_AUTH" in error:
        return FetchFailed(f"the outbound proxy refused {url.site} with HTTP 407. Check HTTP_PROXY.")
    if "ERR_UNSAFE_PORT" in error:
        return RenderFailed(f"browsers refuse port {url.site.port}. Serve the site on another.")
    if "ERR_ABORTED" in error:
        return RenderFailed(f"{url} is a download or an empty answer, not a page. Try escalateTo: fetch.")
    return FetchFailed(f"the browser could not load {url} ({error}). Check the address, or try again later.")
