"""Approvals for a recipe: the same operation with the same fields, apart from parameters and the site's own tokens.

A rule holds hashes of the approved values, since it is stored in the clear and a write may carry a whole document.
"""

import hashlib
import json
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import quote, quote_plus

from browsergate.policy.operations import Operation, field_key
from browsergate.scope.redaction import Redactor, is_secret_name

# Names of fields that guard against forgery or against two edits crossing, whatever they hold.
_TOKEN_NAME = re.compile(
    r"csrf|xsrf|nonce|authenticity|verificationtoken|viewstate|eventvalidation|formkey|formbuildid|idempotency|etag"
    r"|(?:base|parent|edit)rev(?:id)?$|^rev$|lastcommit|(?:lock|content|row)version|(?:base|start|edit)time(?:stamp)?$"
)
# Names of fields that hold a token if their value looks random.
_LIKELY_TOKEN_NAME = re.compile(
    r"token|signature|session|hash|hmac|checksum|requestid|statsid|^(?:sig|state|[a-hj-z])$"
)
_RANDOM = re.compile(r"(?=.*\d|.{12})[\w+/=.:|\\-]{4,}")
_TIME_TOLERANCE_SECONDS = 3600
_MIN_PART_OF_VALUE = 3


@dataclass(frozen=True)
class RecipeRule:
    recipe: str
    name: str
    revision: str
    # What it covers, for people.
    description: str
    # A hash of the operation without its path, and those of the path's spellings.
    operation: str
    path: tuple[str, ...]
    # For each field, a hash of its name and those of its value's spellings. A token has none.
    fields: tuple[tuple[str, tuple[str, ...]], ...]

    def covers(self, other: "RecipeRule") -> bool:
        """Whether this rule, which a person approved, covers the write that `other` was made from."""
        same = (self.recipe, self.revision, self.operation) == (other.recipe, other.revision, other.operation)
        if not same or set(self.path).isdisjoint(other.path) or len(self.fields) != len(other.fields):
            return False
        return all(
            name == other_name and (not set(values).isdisjoint(other_values) or not (values or other_values))
            for (name, values), (other_name, other_values) in zip(self.fields, other.fields, strict=True)
        )


@dataclass
class RunningRecipe:
    id: str
    name: str
    revision: str
    values: Mapping[str, str]
    # What the site sends in place of a parameter's value, such as the id of the option that it named.
    aliases: dict[str, str] = field(default_factory=dict)

    def rule_for(self, operation: Operation, fields: Sequence[tuple[str, str]], redactor: Redactor) -> RecipeRule:
        hashed: list[tuple[str, tuple[str, ...]]] = []
        varying = {}
        for name, value in sorted(fields, key=lambda each: each[0]):
            literal = redactor.scrub(value.replace("\r\n", "\n")).replace("\0", "\0\0")
            templates = self._templates(literal)
            if not templates and is_token(name, value):
                varying[name] = "the site's token"
                hashed.append((_hash(name), ()))
                continue
            if templates:
                varying[name] = "a parameter"
            # A hash of a short credential would let it be guessed.
            spellings = templates if templates and is_secret_name(name) else [literal, *templates]
            hashed.append((_hash(name), tuple(map(_hash, spellings))))
        paths = self._templates(operation.path)
        differing = ["its path (a parameter)"] * bool(paths) + [f"{name} ({why})" for name, why in varying.items()]
        exceptions = f", apart from {', '.join(differing)}" if differing else ""
        return RecipeRule(
            self.id,
            self.name,
            self.revision,
            f"{operation} with the same fields{exceptions}",
            _hash(json.dumps([operation.method, operation.origin, operation.names])),
            tuple(map(_hash, [operation.path, *paths])),
            tuple(hashed),
        )

    def _templates(self, text: str) -> list[str]:
        """The ways to write a text with parameters in it. Single NULs mark them, and a page's own are doubled."""
        named = [(name, value.replace("\r\n", "\n")) for name, value in self.values.items()]
        whole = [f"\0{name}\0" for name, value in named if text.strip() == value.strip()]
        if text in self.aliases:
            whole.append(f"\0{self.aliases[text]}\0")
        forms = {form: name for name, value in named if len(value) >= _MIN_PART_OF_VALUE for form in _encodings(value)}
        if whole or not (present := sorted((f for f in forms if f in text), key=len, reverse=True)):
            return whole
        return [re.sub("|".join(map(re.escape, present)), lambda found: f"\0{forms[found[0]]}\0", text)]


def is_token(name: str, value: str) -> bool:
    """Whether a field is one that a site fills anew for each request. In doubt it is not, and a person is asked."""
    key = field_key(name.rpartition(".")[2])
    if _TOKEN_NAME.search(key) or _is_about_now(value):
        return True
    is_private = name.startswith("_") and not key.endswith(("id", "method"))
    return bool((_LIKELY_TOKEN_NAME.search(key) or is_private) and _RANDOM.fullmatch(value))


def _is_about_now(value: str) -> bool:
    seconds = 0.0
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d{10}(?:\d{3}|\.\d+)?", value):
            seconds = float(value[:10])
        elif re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", value):
            moment = datetime.fromisoformat(value)
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return abs(seconds - time.time()) < _TIME_TOLERANCE_SECONDS


def _encodings(value: str) -> set[str]:
    raw = value.encode(errors="replace")
    return {value, value.lower(), value.replace(" ", "_"), quote(raw), quote_plus(raw), json.dumps(value)[1:-1]}


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
