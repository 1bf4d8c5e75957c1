"""Recognises a bot challenge by the headers that firewalls put on it."""

from collections.abc import Mapping

from browsergate.content.page import Wall

# By these, Cloudflare, AWS WAF, Vercel and SiteGround say that they answered in the site's place.
_MITIGATION_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "sg-captcha")
# DataDome, Kasada and HUMAN may also mark the answers that they let through.
_VENDOR_HEADERS = ("x-datadome", "x-dd-b", "x-kpsdk-ct", "x-px-blocked")


def challenge_of(status: int, headers: Mapping[str, str]) -> Wall | None:
    """The wall that a firewall's headers announce, whatever the body says. `headers` must ignore case."""
    for name in _MITIGATION_HEADERS:
        if action := headers.get(name, "").strip().lower()[:40]:
            if status == 429 and action.startswith("rate"):
                return None
            return Wall("captcha" if action == "captcha" else "bot", f"{name}: {action}")
    if status in (401, 403, 405) or (status == 429 and "Retry-After" not in headers):
        return next((Wall("bot", f"HTTP {status} with {name}") for name in _VENDOR_HEADERS if name in headers), None)
    return None
