"""Fetches the intermediate certificates that a server fails to send (AIA chasing), which OpenSSL does not do.

Nothing gains trust by this. A fetched certificate is used only if it chains to a root that the system already trusts.
"""

import asyncio
import copy
import ssl
import warnings
from contextlib import suppress

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from browsergate.egress.http_client import HttpClient
from browsergate.egress.proxy_route import connect
from browsergate.errors import GateError
from browsergate.policy.destructive import is_destructive_address
from browsergate.policy.urls import Site, Url
from browsergate.scope.cookies import CookieJar
from browsergate.scope.scope import Scope

_MAX_INTERMEDIATES = 3
_MAX_BYTES = 100_000
_SECONDS = 10
_BAD_CERTIFICATE = (ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm, x509.InvalidVersion)


async def completed_context(http: HttpClient, scope: Scope, site: Site) -> ssl.SSLContext | None:
    """A TLS context that has what this site's chain lacks. None if that cannot be had, or leads to no trusted root."""
    context = await asyncio.to_thread(ssl.create_default_context)
    # Or an intermediate would itself count as a root, whatever its own issuer allows it.
    context.verify_flags &= ~ssl.VERIFY_X509_PARTIAL_CHAIN
    roots, anonymous = _roots(context), copy.copy(scope)
    anonymous.cookies, anonymous.logins = CookieJar(), {}
    with suppress(GateError, OSError, x509.ExtensionNotFound, x509.DuplicateExtension, *_BAD_CERTIFICATE):
        async with asyncio.timeout(_SECONDS):
            chain, sources = [await _presented(http, scope, site)], set[Site]()
            for _ in range(_MAX_INTERMEDIATES):
                url = _issuer_url(chain[-1])
                response = await http.get(anonymous, url, accept="*/*", limit=_MAX_BYTES, asset=True)
                chain.append(_issuer_in(response.body, chain[-1]))
                sources |= {url.site, response.url.site}
                if any(_has_issued(root, chain[-1]) for root in roots):
                    context.load_verify_locations(
                        cadata=b"".join(each.public_bytes(Encoding.DER) for each in chain[1:])
                    )
                    http.guard.issuer_sites[site] = sources
                    return context
    return None


async def _presented(http: HttpClient, scope: Scope, site: Site) -> x509.Certificate:
    """The site's own certificate, from a handshake that verifies nothing and after which nothing is sent."""
    unverified = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
    writer = (await connect(http.guard, scope, site, "https", tunnel=True)).writer
    try:
        await writer.start_tls(unverified, server_hostname=site.host.strip("[]"))
        return x509.load_der_x509_certificate(writer.get_extra_info("ssl_object").getpeercert(binary_form=True))
    finally:
        writer.transport.abort()


def _issuer_url(certificate: x509.Certificate) -> Url:
    for each in certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value:
        address = str(each.access_location.value)
        if each.access_method == x509.OID_CA_ISSUERS and address.startswith("http://"):
            url = Url.parse(address)
            if not is_destructive_address(url, "signed-in"):
                return url
    raise ValueError("the certificate does not say where its issuer's is")


def _issuer_in(body: bytes, certificate: x509.Certificate) -> x509.Certificate:
    for candidate in _parsed(body):
        is_authority = candidate.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
        # OpenSSL would take a certificate that names itself as its issuer for a root.
        is_root = _compared(candidate.subject) == _compared(candidate.issuer)
        if is_authority and not is_root and _has_issued(candidate, certificate):
            return candidate
    raise ValueError("this is not the issuer's certificate")


def _compared(name: x509.Name) -> set[tuple[str, str]]:
    """A name without the letter case and spacing that X.509 ignores."""
    return {(each.oid.dotted_string, "".join(str(each.value).lower().split())) for each in name}


def _parsed(body: bytes) -> list[x509.Certificate]:
    if b"-----BEGIN" in body[:200]:
        return x509.load_pem_x509_certificates(body)
    with suppress(ValueError):
        return [x509.load_der_x509_certificate(body)]
    return pkcs7.load_der_pkcs7_certificates(body)


def _has_issued(issuer: x509.Certificate, certificate: x509.Certificate) -> bool:
    with suppress(*_BAD_CERTIFICATE):
        certificate.verify_directly_issued_by(issuer)
        return True
    return False


def _roots(context: ssl.SSLContext) -> list[x509.Certificate]:
    roots = []
    # A few old roots have serial numbers that the standard forbids.
    with warnings.catch_warnings(action="ignore"):
        for encoded in context.get_ca_certs(binary_form=True):
            with suppress(*_BAD_CERTIFICATE):
                roots.append(x509.load_der_x509_certificate(encoded))
    return roots
