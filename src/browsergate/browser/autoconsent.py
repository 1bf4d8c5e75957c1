"""Loads DuckDuckGo's autoconsent from its makers' npm archive, after checking the archive's hash."""

import base64
import hashlib
import io
import json
import tarfile
from dataclasses import dataclass
from importlib.resources import files

from browsergate.errors import RenderFailed

ARCHIVE = files("browsergate.browser") / "vendor" / "duckduckgo-autoconsent-16.23.0.tgz"
# The release's `dist.integrity` on npm.
_INTEGRITY = "sha512-NTmDhASFf5pUsSwg2TyT9R75GYUcuYZXPyBnRcYgJgozg6RLeXXP9uH8ADxA364yQ2gJBMu83AN/D24Y4nkPKg=="


@dataclass(frozen=True)
class Autoconsent:
    script: str
    # A JSON array.
    rules: str


def unpack(archive: bytes) -> Autoconsent:
    if f"sha512-{base64.b64encode(hashlib.sha512(archive).digest()).decode()}" != _INTEGRITY:
        raise RenderFailed(f"{ARCHIVE} is not the published release, and is not run. Install browsergate again.")
    with tarfile.open(fileobj=io.BytesIO(archive)) as package:

        def text(name: str) -> str:
            member = package.extractfile(f"package/{name}")
            assert member
            return member.read().decode()

        rules = json.loads(text("rules/rules.json"))["autoconsent"]
        return Autoconsent(text("dist/autoconsent.playwright.js"), json.dumps(rules, separators=(",", ":")))
