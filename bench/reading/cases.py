"""Runs ../shared/cases/reading.json through `read`. A case that takes a browser passes if `read` asks for one."""

import base64
import json
import re
import sys
import zlib
from typing import Any
from urllib.parse import urljoin

from corpus import SHARED

from browsergate.content import Page, read

BASE = "http://cases.example"
TAKE_A_BROWSER = {
    "iframe-content",
    "shadow-dom",
    "content-loaded-on-scroll",
    "dialog-during-load",
    "network-never-idle",
}


def fetch(files: dict[str, Any], url: str) -> Page:
    file = files[url.removeprefix(BASE)]
    headers = file.get("headers", {})
    if "Location" in headers:
        return fetch(files, urljoin(url, headers["Location"].replace("{base}", BASE)))
    body = file["body"].replace("{base}", BASE).encode() if "body" in file else base64.b64decode(file["body_base64"])
    if "Content-Encoding" in headers:
        body = zlib.decompress(body)
    page = read(body, url, headers.get("Content-Type", "text/html; charset=utf-8"))
    return fetch(files, page.forward) if page.forward else page


def faults(case: dict[str, Any]) -> list[str]:
    page = fetch(case["files"], BASE + case["start"])
    if case["name"] in TAKE_A_BROWSER:
        return [] if page.render_reason else ["asks for no browser"]

    def found(pattern: str) -> bool:
        return re.search(pattern.replace("{base}", re.escape(BASE)), page.markdown, re.M) is not None

    return [
        *(f"lacks {pattern}" for pattern in case["must"] if not found(pattern)),
        *(f"has {pattern}" for pattern in case["must_not"] if found(pattern)),
        *([f"asks for a browser: {page.render_reason}"] if page.render_reason else []),
    ]


def main() -> None:
    cases = json.loads((SHARED / "cases" / "reading.json").read_text())
    failed = {case["name"]: found for case in cases if (found := faults(case))}
    for name, found in failed.items():
        print(name, *found, sep="\n  ")
    print(f"{len(cases) - len(failed)} of {len(cases)} pass")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
