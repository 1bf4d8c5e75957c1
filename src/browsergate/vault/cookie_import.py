"""Sign-ins that other programs saved: Playwright's storage state, a JSON list of cookies, or cookies.txt.

Messages name the line or field and never its value, which may be a credential.
"""

import json
import re
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, Field, ValidationError

from browsergate.config.schema import describe
from browsergate.errors import GateError, InvalidInput
from browsergate.policy.urls import Url, normal_host
from browsergate.vault.storage_state import StorageState

_COLUMNS = ("domain", "subdomains", "path", "secure", "expires", "name", "value")
_SAME_SITE = {"strict": "Strict", "none": "None", "no_restriction": "None"}
# The last second of the year 9999, which is the latest expiry that Playwright takes.
_LATEST = 253_402_300_799


def _domain(text: str) -> str:
    try:
        # Some exporters add the port, which cookies ignore.
        host = normal_host(re.sub(r"^([^:]+):\d+$", r"\1", text.strip().removeprefix(".")))
    except ValueError:
        raise ValueError("not a host name") from None
    return f".{host}" if text.strip().startswith(".") else host


def _origin(text: str) -> str:
    try:
        return Url.parse(text).origin
    except GateError:
        raise ValueError("not an http or https origin") from None


def _fits_a_header(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f;]", text):
        raise ValueError("a cookie cannot hold a semicolon, a tab or a line break")
    return text


class _Cookie(BaseModel):
    name: Annotated[str, AfterValidator(_fits_a_header)]
    value: Annotated[str, AfterValidator(_fits_a_header)] = ""
    domain: Annotated[str, AfterValidator(_domain)]
    path: str = Field("/", pattern="^/")
    expires: float | None = Field(
        None, validation_alias=AliasChoices("expires", "expirationDate", "expiry"), allow_inf_nan=False
    )
    httpOnly: bool = False
    secure: bool = False
    sameSite: str | None = None
    subdomains: bool = False

    def as_playwrights(self) -> dict[str, Any]:
        expires = self.expires if self.expires and self.expires > 0 else -1
        return self.model_dump(exclude={"subdomains"}) | {
            "domain": f".{self.domain.removeprefix('.')}" if self.subdomains else self.domain,
            # Firefox counts milliseconds.
            "expires": int(min(expires / 1000, _LATEST) if expires > _LATEST else expires),
            "sameSite": _SAME_SITE.get((self.sameSite or "").lower(), "Lax"),
        }


class _StorageItem(BaseModel):
    name: str
    value: str


class _Store(BaseModel, extra="allow"):
    name: str
    records: list[dict[str, Any]] = []


class _Database(BaseModel, extra="allow"):
    name: str
    version: int
    stores: list[_Store]


class _Origin(BaseModel):
    origin: Annotated[str, AfterValidator(_origin)]
    localStorage: list[_StorageItem] = []
    indexedDB: list[_Database] = []


class _StateFile(BaseModel):
    cookies: list[_Cookie] = []
    origins: list[_Origin] = []


def parse_state(text: str, source: str) -> StorageState:
    is_json = text.lstrip().startswith(("{", "["))
    saved = _from_json(text, source) if is_json else _from_lines(text, source)
    state = StorageState.of(
        (each.as_playwrights() for each in saved.cookies), (each.model_dump() for each in saved.origins)
    )
    if not state.entries:
        found = "only cookies that have expired" if saved.cookies else "no cookies or storage"
        raise InvalidInput(f"{source} holds {found}. Sign in, and save it again.")
    return state


def _from_json(text: str, source: str) -> _StateFile:
    try:
        value = json.loads(text)
        return _StateFile.model_validate({"cookies": value} if isinstance(value, list) else value)
    except ValidationError as error:
        raise InvalidInput(f"{source} is not Playwright storage state: {describe(error)}.") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{source} is not valid JSON: {error}. Save it again.") from None


def _from_lines(text: str, source: str) -> _StateFile:
    """The standard library's reader insists on a header line and on tabs, and its errors print the cookie."""
    cookies = []
    for number, whole in enumerate(text.split("\n"), 1):
        line = whole.strip().removeprefix("#HttpOnly_")
        if not line or line.startswith("#"):
            continue
        # Pasting turns tabs into spaces, and editors trim the tab before an empty value.
        fields = [field.strip() for field in line.split("\t", 6)] if "\t" in line else line.split(None, 6)
        if len(fields) < 6:
            raise InvalidInput(
                f"{source}, line {number}: a line of cookies.txt has 7 fields with tabs between them, and this has "
                f"{len(fields)}. Give a Netscape cookies.txt or Playwright storage state."
            )
        given = {name: field for name, field in zip(_COLUMNS, fields, strict=False) if field or name == "name"}
        try:
            cookies.append(_Cookie.model_validate(given | {"httpOnly": line != whole.strip()}))
        except ValidationError as error:
            raise InvalidInput(f"{source}, line {number}: {describe(error)}.") from None
    return _StateFile(cookies=cookies)
