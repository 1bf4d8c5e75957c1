"""Keeping credentials out of what is stored, logged and returned.

`redact` goes by shape, and is for text about a call: arguments, errors, notes, logs. Page text would be damaged by
that, so it passes only through a `Redactor`, which removes values known to be secret.
"""

import base64
import html
import json
import logging
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, quote_plus, unquote

MASK = "[redacted]"

_SECRET_WORDS = frozenset(
    [
        "auth",
        "authorization",
        "bearer",
        "code",
        "cookie",
        "cookies",
        "credential",
        "credentials",
        "cvc",
        "cvv",
        "jwt",
        "key",
        "nonce",
        "otp",
        "pass",
        "passphrase",
        "pin",
        "pw",
        "pwd",
        "sas",
        "sid",
        "sig",
        "ssn",
        "ticket",
        "totp",
    ]
)
_SECRET_PARTS = re.compile(
    r"token|secret|passw|passcode|apikey|accesskey|signature|session|sessid|csrf|cardnumber|saml"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
_USERINFO = re.compile(r"(?<=//)[^\s/?#]{1,2048}@")
_PARAMETER = re.compile(r"(?<=[?&;#])([\w.%\[\]-]{1,80})=([^&#;\s\"'<>]+)")
_LABELLED = re.compile(
    r"(?i)(?<!\{\{)\b((?:pass(?:word|wd|code|phrase)|secret|api[ _-]?key|token)[\"']?(?: is |\s{0,3}[:=]\s{0,3}))"
    r"(\"[^\"]*\"|'[^']*'|[^\s&]+)"
    r"|\b(password )(?=\S{0,40}[\d!@#$%^&*_-])(\S+)"
)
_SHAPES = re.compile(
    r"(?<![\w-])(?:eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
    r"|(?:sk|pk|rk)[-_](?:live_|test_|ant-|proj-)?[\w-]{20,}|(?:gh[pousr]|github_pat|bgt|hb)_[\w-]{20,}|glpat-[\w-]{20,}"
    r"|xox[abprs]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35})"
    r"|(?<=\b[Bb]earer )[\w.~+/=-]{12,}|(?<=\bBasic )(?=[a-z]*[A-Z\d]\w*[A-Z\d])[\w+/]{12,}=*"
)
# Shorter values stand in ordinary text by chance, and masking them there would give them away.
_SHORTEST = 4


def is_secret_name(name: str) -> bool:
    words = [word.lower() for word in _WORD.findall(name[:200])]
    return not _SECRET_WORDS.isdisjoint(words) or bool(_SECRET_PARTS.search("".join(words)))


def redact(text: str) -> str:
    text = _USERINFO.sub(f"{MASK}@", text)
    text = _PARAMETER.sub(lambda found: f"{found[1]}={MASK}" if _is_secret(found) else found[0], text)
    text = _LABELLED.sub(lambda found: f"{found[1] or found[3]}{MASK}", text)
    return _SHAPES.sub(MASK, text)


def _is_secret(parameter: re.Match[str]) -> bool:
    # A URL inside a parameter, as in ?next=..., may carry a token of its own.
    inner = unquote(parameter[2])
    return is_secret_name(unquote(parameter[1])) or any(is_secret_name(name) for name, _ in _PARAMETER.findall(inner))


class Redactor:
    """Removes known secrets, in the encodings that pages and requests commonly give them."""

    def __init__(self) -> None:
        self._masks: dict[str, str] = {}

    def add(self, secret: str) -> None:
        if len(secret) < _SHORTEST or secret in self._masks:
            return
        raw = secret.encode(errors="replace")
        forms = {secret, quote(raw), quote(raw, safe=""), quote(raw, safe="!'()*"), quote_plus(raw), raw.hex()}
        forms |= {
            html.escape(secret),
            html.escape(secret, quote=False),
            raw.hex().upper(),
            secret.upper(),
            secret.lower(),
        }
        forms |= {json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]}
        forms.add(re.sub(r"([\\`*_\[\]<|~])", r"\\\1", secret))
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            forms.add(encode(raw).decode().rstrip("="))
            # Inside a longer base64 text, what the value looks like depends on where it starts.
            whole_groups = (raw[skip : len(raw) - (len(raw) - skip) % 3] for skip in range(3))
            forms |= {encode(part).decode() for part in whole_groups if len(part) >= 6}
        self._extend(dict.fromkeys(forms, MASK))

    def learn(self, text: str) -> None:
        """Remembers the secret parameters of a caller's URL, which come back in links resolved against it."""
        found = (parameter for parameter in _PARAMETER.finditer(text) if _is_secret(parameter))
        self._extend({each[0]: f"{each[1]}={MASK}" for each in found if len(each[2]) >= 2 * _SHORTEST})

    def absorb(self, other: "Redactor") -> None:
        self._extend(other._masks)

    def scrub(self, text: str) -> str:
        for form, mask in self._masks.items():
            text = text.replace(form, mask)
        return text

    def scrub_value(self, value: Any) -> Any:
        """A JSON value with known secrets masked in it, before a file format escapes them beyond recognition."""
        if not self._masks:
            return value
        if isinstance(value, Mapping):
            return {self.scrub(key): self.scrub_value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.scrub_value(item) for item in value]
        scrubbed = self.scrub(str(value))
        return value if scrubbed == str(value) else scrubbed

    def redact(self, value: Any) -> Any:
        """A JSON value with known secrets, and whatever looks like one, masked in every string."""
        if isinstance(value, str):
            return redact(self.scrub(value))
        if isinstance(value, Mapping):
            return {self.redact(str(key)): self.redact(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.redact(item) for item in value]
        return value

    def _extend(self, masks: Mapping[str, str]) -> None:
        if masks:
            self._masks = dict(sorted({**self._masks, **masks}.items(), key=lambda item: -len(item[0])))


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))
