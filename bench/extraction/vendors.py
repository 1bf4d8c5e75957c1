"""Asks each invented vendor site each schema: `python bench/extraction/vendors.py [--errors]`."""

import json
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from browsergate.content import read
from browsergate.extract import Extractor, Target

HERE = Path(__file__).resolve().parent
SITES = tomllib.loads((HERE / "vendor_sites.toml").read_text(encoding="utf-8"))
SCHEMAS = tomllib.loads((HERE / "vendor_schemas.toml").read_text(encoding="utf-8"))


def facts_of(site: dict[str, Any]) -> dict[str, Any]:
    plans, regions = site.get("plans", []), site.get("regions", [])
    prices, yearly = [price for _, price in plans if price != ""], site.get("yearly", [])
    highest = max(prices, default=None)
    return {
        "regions": regions,
        "names": [name for name, _ in plans],
        "highest": highest,
        "lowest": min(prices, default=None),
        "lowest paid": min(filter(None, prices), default=None),
        "highest yearly": max(yearly, default=None),
        "top name": next((name for name, price in plans if price == highest), None),
        "currency": site.get("currency"),
        "region count": len(regions) or None,
        "plan count": len(plans) or None,
        "each region": [{"region": region} for region in regions],
        "each plan": [
            {"name": name, "price": price, "yearly": yearly[at] if yearly else None, "plan currency": site["currency"]}
            for at, (name, price) in enumerate(plans)
        ],
    }


def is_right(value: Any, answer: Any, facts: dict[str, Any]) -> bool:
    if isinstance(answer, dict):
        return all(is_right((value or {}).get(key), part, facts) for key, part in answer.items())
    if isinstance(answer, list):
        items = facts["each region" if "region" in answer[0].values() else "each plan"]
        return len(value or []) == len(items) and all(map(is_right, value or [], answer * len(items), items))
    fact = facts[answer.removesuffix(" text")]
    if isinstance(fact, list):
        return len(value or []) == len(fact) and all(map(_same, value or [], fact))
    if answer == "plan currency" and not facts["price"]:
        return value in (None, fact)
    if answer == "yearly" and facts["price"] == 0:
        return value in (None, 0)
    if answer.endswith(" text") and fact is not None:
        # Any way of writing the amount will do; a plan without one may say so in words.
        digits = re.sub(r"\D", "", value or "")
        return f"{fact}".replace(".", "").rstrip("0") in digits and bool(value or not fact)
    return _same(value, fact)


def _same(value: Any, fact: Any) -> bool:
    if isinstance(fact, str) and fact:
        return isinstance(value, str) and value in fact.split("|")
    return bool(value == (None if fact == "" else fact))


def verdicts(name: str) -> Iterator[tuple[str, str, Any]]:
    """For each top-level field of each schema: right, missed or wrong, where, and the value."""
    site = SITES[name]
    facts = facts_of(site)
    pages = [
        read(html.encode(), f"https://vendor.example{path}", "text/html; charset=utf-8")
        for path, html in site["pages"].items()
    ]
    for title, case in SCHEMAS.items():
        extractor = Extractor(Target.parse(json.loads(case["schema"]), case.get("prompt", "")))
        for page in pages:
            extractor.add(page)
        data, answer = extractor.result().data, case["answer"]
        fields = {key: (data.get(key), part) for key, part in answer.items()} if isinstance(answer, dict) else {}
        for key, (value, part) in (fields or {"": (data, answer)}).items():
            verdict = "right" if is_right(value, part, facts) else "missed" if value in (None, [], {}) else "wrong"
            yield verdict, f"{title}/{key}", value


if __name__ == "__main__":
    tally: Counter[str] = Counter()
    for name in SITES:
        found = list(verdicts(name))
        mistakes = [entry for entry in found if entry[0] != "right"]
        tally.update([verdict for verdict, _, _ in found] + ["sites without a mistake"] * (not mistakes))
        if mistakes and "--errors" in sys.argv:
            print(name, len(mistakes), str(mistakes)[:420])
    print(f"{len(SITES)} sites, {len(SCHEMAS)} schemas:", dict(tally))
