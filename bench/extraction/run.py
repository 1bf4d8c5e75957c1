"""Measures extraction on the corpus in ../shared: `python bench/extraction/run.py [--errors] [--strays]`.

`labels.jsonl` is model-labelled. In it `null` means that the page has no such value, and `{"anyOf": [...]}` that
each of several is right. `--errors` lists the mistakes on tuning pages; `--errors-aside` those on the rest.
`--strays` instead asks every page that has no price list or regions for them, and counts those that answer.
"""

import gzip
import hashlib
import json
import re
import runpy
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from browsergate.content import read
from browsergate.extract import Extractor, Target
from browsergate.pointers import leaves

HERE = Path(__file__).resolve().parent
CORPUS = HERE.parents[2] / "shared" / "corpus"
PRODUCT = {
    "type": "object",
    "properties": {
        "price": {"type": "number"},
        "sku": {"type": "string"},
        "availability": {"type": "string", "enum": ["InStock", "OutOfStock"]},
    },
}
VENDOR = {
    "type": "object",
    "properties": {"regions": {"type": "array"}, "plans": {"type": "array"}, "highest_price": {"type": "number"}},
}
SPLITS = ("tuning", "aside")
SHOWN = {"--errors": "tuning", "--errors-aside": "aside"}
milliseconds: list[float] = []


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def split_of(url: str) -> str:
    """About a third of hosts are kept aside."""
    host = (urlsplit(url).hostname or "").removeprefix("www.")
    return "aside" if hashlib.sha256(host.encode()).digest()[0] % 3 == 0 else "tuning"


def extract(schema: object, folder: str, row: dict[str, Any]) -> Any:
    body = gzip.decompress((CORPUS / folder / f"{row['id']}.html.gz").read_bytes())
    page, extractor = read(body, row["url"], "text/html; charset=utf-8"), Extractor(Target.parse(schema, ""))
    began = time.process_time()
    extractor.add(page)
    result = extractor.result()
    milliseconds.append(1000 * (time.process_time() - began))
    for pointer, value in leaves(result.data):
        if value is not None:
            evidence = result.evidence[pointer]
            assert evidence.quote in result.texts[evidence.sha256], (row["id"], pointer)
    return result.data


def report(split: str, *words: object) -> None:
    if any(SHOWN.get(flag) == split for flag in sys.argv):
        print("   ", *words)


def products() -> None:
    score = runpy.run_path(str(CORPUS / "score.py"))["product_scores"]
    truths = rows(CORPUS / "products.jsonl")
    found = [{"id": row["id"], **extract(PRODUCT, "products", row)} for row in truths]
    for row, answer in zip(truths, found, strict=True):
        for field, result in score([answer], [row]).items():
            if result.f1 < 1 and (row[field] or field in answer):
                report(split_of(row["url"]), row["id"][:8], row["url"][:60], field, answer.get(field), row[field])
    for split in (*SPLITS, "all"):
        part = [row for row in truths if split in ("all", split_of(row["url"]))]
        figures = "  ".join(f"{field} {result.f1:.3f}" for field, result in score(found, part).items())
        print(f"products {split:7} {len(part):3} pages  F1 {figures}")


def same(value: Any, label: Any) -> bool:
    if isinstance(label, dict):
        return any(same(value, option) for option in label["anyOf"])
    if isinstance(value, str) and isinstance(label, str):
        return re.sub(r"[\W_]", "", value).casefold() == re.sub(r"[\W_]", "", label).casefold()
    return bool(value == label)


def judged(value: Any, label: Any, pointer: str = "") -> Iterator[tuple[str, str, Any]]:
    """Each value as right, wrong or extra (the page has none), and each label that got no value as missed."""
    if isinstance(label, list):
        # Items are paired by their first property, the name.
        waiting = list(value or [])
        for at, wanted in enumerate(label):
            key = next(iter(wanted))
            item = next((item for item in waiting if same(item.get(key), wanted[key])), None)
            waiting = [other for other in waiting if other is not item]
            yield from judged(item, wanted, f"{pointer}/{at}")
        yield from judged(waiting, None, pointer)
    elif isinstance(label, dict) and "anyOf" not in label:
        for key, wanted in label.items():
            yield from judged((value or {}).get(key), wanted, f"{pointer}/{key}")
    elif label is None:
        yield from (("extra", pointer + inner, leaf) for inner, leaf in leaves(value) if leaf is not None)
    else:
        yield "missed" if value is None else "right" if same(value, label) else "wrong", pointer, value


def labelled() -> None:
    pages = {row["id"]: row for row in rows(CORPUS / "pages.jsonl")}
    schemas = json.loads((HERE / "schemas.json").read_text(encoding="utf-8"))
    tallies: dict[str, Counter[str]] = {split: Counter() for split in SPLITS}
    for row in rows(HERE / "labels.jsonl"):
        page = pages[row["id"]]
        split = split_of(page["url"])
        verdicts = list(judged(extract(schemas[row["schema"]], "pages", page), row["values"]))
        tallies[split].update([verdict for verdict, _, _ in verdicts] + ["pages"])
        if mistakes := [entry for entry in verdicts if entry[0] != "right"]:
            report(split, row["id"], page["url"][:50], Counter(entry[0] for entry in mistakes).most_common())
            report(split, "    ", str(sorted(mistakes, key=lambda entry: entry[0] == "missed"))[:500])
    for split, tally in (*tallies.items(), ("all", tallies["tuning"] + tallies["aside"])):
        right = tally["right"]
        returned, wanted = right + tally["wrong"] + tally["extra"], right + tally["wrong"] + tally["missed"]
        print(
            f"labelled {split:7} {tally['pages']:3} pages  right {right}/{returned} = {right / returned:.1%}"
            f"  filled {right}/{wanted} = {right / wanted:.1%}"
        )


def strays() -> None:
    """The corpus's service pages are left out, since many do have plans."""
    tallies: dict[str, Counter[bool]] = {split: Counter() for split in SPLITS}
    for page in rows(CORPUS / "pages.jsonl"):
        if page["type"] != "service":
            split, data = split_of(page["url"]), extract(VENDOR, "pages", page)
            tallies[split][bool(data)] += 1
            if data:
                report(split, page["id"], page["url"][:60], str(data)[:200])
    for split, tally in tallies.items():
        print(f"strays   {split:7} {tally[True]} of {tally.total()} pages give plans or regions")


if __name__ == "__main__":
    for measure in (strays,) if "--strays" in sys.argv else (products, labelled):
        measure()
    print(f"CPU ms a page: median {statistics.median(milliseconds):.0f}, mean {statistics.mean(milliseconds):.0f}")
