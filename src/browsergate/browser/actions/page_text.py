"""Quotes a page's words for a reply: on one line, with secrets masked, and unable to pass for a snapshot's own."""

import re
from urllib.parse import quote, quote_plus

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]")  # fmt: skip  # noqa: E501
_BREAKS = re.compile("\r\n|[\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")
_REF = re.compile(r"\[(\s*ref\s*)=", re.IGNORECASE)
_PLAIN = re.compile(r"[ !#-Z^-~]*")
_EXCERPT_MARGIN = 60

# What stands in place of a secret.
HIDDEN = "•••"


class Quoter:
    def __init__(self) -> None:
        self.secrets: set[str] = set()
        # Cookies and stored tokens, longest first. They were never typed, but a page can show them.
        self.tokens: list[str] = []
        self._pattern: re.Pattern[str] | None = None

    @property
    def hidden(self) -> list[str]:
        return [*self.secrets, *self.tokens]

    def learn(self, asked: str, typed: str) -> None:
        """Remembers the secrets that the host substituted for the placeholders in `asked`."""
        start = shared_prefix(asked, typed)
        end = shared_prefix(asked[start:][::-1], typed[start:][::-1])
        self.secrets.update(secret for secret in (typed, typed[start : len(typed) - end]) if secret.strip())
        forms = {form for s in self.secrets for form in (s, " ".join(s.split()), quote(s, safe=""), quote_plus(s))}
        self._pattern = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))), re.IGNORECASE)

    def redact(self, text: str) -> str:
        for token in self.tokens:
            text = text.replace(token, HIDDEN)
        return self._pattern.sub(HIDDEN, text) if self._pattern else text

    def clean(self, text: str, limit: int | None = None) -> str:
        """Masks secrets, removes invisible characters and only then truncates, so no part of a secret is left."""
        text = self.redact(_INVISIBLE.sub("", self.redact(text)))
        return text if limit is None or len(text) <= limit else text[:limit] + "…"

    def line(self, text: str, limit: int | None = None) -> str:
        return _REF.sub(r"[\1:", _BREAKS.sub(r"\\n", self.clean(text, limit)))

    def quote(self, text: str, limit: int | None = None) -> str:
        if not (self._pattern or self.tokens) and (limit is None or len(text) <= limit) and _PLAIN.fullmatch(text):
            return f'"{text}"'
        escaped = self.clean(text, limit).replace("\\", "\\\\").replace('"', '\\"')
        return '"' + _REF.sub(r"[\1:", _BREAKS.sub(r"\\n", escaped)) + '"'

    def url(self, url: str) -> str:
        return self.line(url, 300).replace(" ", "%20").replace('"', "%22")


def excerpts(text: str, wanted: str) -> list[str]:
    """Each place where `wanted` stands in a text, in any case, with a little of what is around it."""
    places = re.finditer(re.escape(wanted), text, re.IGNORECASE)
    return [text[max(0, each.start() - _EXCERPT_MARGIN) : each.end() + _EXCERPT_MARGIN] for each in places]


def shared_prefix(one: str, other: str) -> int:
    """The length of the prefix that both have."""
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
