"""Keeps credentials out of what is stored, logged and returned.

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

from browsergate.policy.vocabulary import split_words, word_set

MASK = "[redacted]"

_SECRET_WORDS = word_set("""
    auth authorization bearer cookie cookies credential credentials cvc cvv jwt nonce otp pass passphrase pin pw pwd sas
    sid sig ssn totp
""")
# These name a secret in `?code=` and `app_key`, but not in `post_code` or `ticket_subject`.
_AMBIGUOUS_WORDS = word_set("code key ticket")
_DESCRIPTIVE_WORDS = word_set("""
    post postal zip country currency area language lang locale status error product source color colour tag sort primary
    project issue label subject title name type description priority category number count max limit comment body text
    order
""")
# Words that follow "the password is" in a sentence about a password.
_ORDINARY_WORDS = word_set("""
    a already also an as at bad being by changed correct different empty enough expired fine for going here in incorrect
    invalid just known mine missing my needed never no none not now null off old on only optional our ours out private
    required revoked right safe saved secret sensitive set shared shown stale still stored that the their there this to
    too unknown unnecessary used valid very visible weak what wrong your yours
""")
_SECRET_PARTS = re.compile(
    r"token|secret|passw|passcode|apikey|accesskey|signature|session|sessid|csrf|cardnumber|saml"
)
_CREDENTIAL = re.compile(r"\d{3,10}|(?=.*\d)(?=.*[A-Za-z])[\w+/=.~:-]{12,}|[A-Za-z]{24,}|-----BEGIN.*", re.DOTALL)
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
_MIN_SHAPE_LENGTH = 20
# Shorter values stand in ordinary text by chance, and masking them there would give them away.
_MIN_SECRET_LENGTH = 4


def masked(text: str) -> str:
    return f"{MASK} ({len(text)} characters)"


def is_secret_name(name: str) -> bool:
    words = split_words(name)
    return _names_secret(words) or (not _AMBIGUOUS_WORDS.isdisjoint(words) and _DESCRIPTIVE_WORDS.isdisjoint(words))


def is_secret_field(name: str, value: str) -> bool:
    """For a field that a person must judge, so it is masked only if its name leaves no doubt or its value agrees."""
    words = split_words(name)
    if _names_secret(words) and (words[-1] not in _DESCRIPTIVE_WORDS or words[-2:] == ["card", "number"]):
        return words[0] != "max"
    return is_secret_name(name) and bool(_CREDENTIAL.fullmatch(value))


def _names_secret(words: list[str]) -> bool:
    return not _SECRET_WORDS.isdisjoint(words) or bool(_SECRET_PARTS.search("".join(words)))


def redact(text: str) -> str:
    # Most strings of an audit entry are short names, which no pattern can match.
    if len(text) < _MIN_SHAPE_LENGTH and text.isidentifier():
        return text
    if "@" in text:
        text = _USERINFO.sub(f"{MASK}@", text)
    if "=" in text:
        text = _PARAMETER.sub(lambda found: f"{found[1]}={MASK}" if _is_secret(found) else found[0], text)
    text = _LABELLED.sub(_mask_labelled, text)
    return _SHAPES.sub(MASK, text)


def _mask_labelled(found: re.Match[str]) -> str:
    in_prose = (found[1] or "").endswith(" ") and found[2].rstrip(".,;:!?") in _ORDINARY_WORDS
    return found[0] if in_prose else f"{found[1] or found[3]}{MASK}"


def _is_secret(parameter: re.Match[str]) -> bool:
    # A URL inside a parameter, as in ?next=..., may carry a token of its own.
    inner = unquote(parameter[2])
    return is_secret_name(unquote(parameter[1])) or any(is_secret_name(name) for name, _ in _PARAMETER.findall(inner))


class Redactor:
    """Removes known secrets, in the encodings that pages and requests commonly give them."""

    def __init__(self) -> None:
        self._masks: dict[str, str] = {}
        self._spared = ""

    def add(self, secret: str) -> None:
        if len(secret) < _MIN_SECRET_LENGTH or secret in self._masks:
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
        self._extend({each[0]: f"{each[1]}={MASK}" for each in found if len(each[2]) >= 2 * _MIN_SECRET_LENGTH})

    def spare(self, text: str) -> None:
        """Exempts a person's own words from masking by shape, until the next such text."""
        self._spared = text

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
            text = self.scrub(value)
            return self._spared.join(map(redact, text.split(self._spared))) if self._spared else redact(text)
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
