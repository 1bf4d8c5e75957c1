"""The right answer to each schema of `vendor_schemas.toml` on each invented site of `sites/`.

In a site, a plan is its name and the price that it leads with, "" if it has none, and `yearly` holds the plans' yearly
prices. "|" parts the right spellings of a name. A site without `plans` or `regions` has none to give.
On an `uncertain` site the scorers are in doubt: a value may be reported as missing, but none may be wrong.
"""

import re
from decimal import Decimal
from typing import Any

_FREE = re.compile("free|gratis|gratuit|kostenlos|no cost|бесплатно|無料|免费|무료", re.IGNORECASE)
_SCALES = {None: Decimal(1), "k": Decimal(1000), "K": Decimal(1000), "万": Decimal(10_000)}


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
        "highest yearly": max(filter(None, yearly), default=None),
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
        return _is_written(value, fact)
    return _same(value, fact)


def has_nothing_wrong(value: Any, answer: Any, facts: dict[str, Any]) -> bool:
    """Whether every value that was returned is right, however many are left out."""
    if value is None:
        return True
    if isinstance(answer, dict):
        return all(has_nothing_wrong(value.get(key), part, facts) for key, part in answer.items())
    if isinstance(answer, list):
        items = facts["each region" if "region" in answer[0].values() else "each plan"]
        return all(any(has_nothing_wrong(each, answer[0], item) for item in items) for each in value)
    if isinstance(value, list):
        return all(any(_same(each, fact) for fact in facts[answer]) for each in value)
    return is_right(value, answer, facts)


def _is_written(text: Any, amount: Any) -> bool:
    """Whether a text is just that amount. Words alone stand for no amount, and for 0 if they say that it is free."""
    match = re.search(r"(\d[\d.,'’ ]*\d|\d)(?: ?(k|K|万)(?![a-zč]))?", text or "")
    if match is None:
        return amount == "" or (amount == 0 and bool(_FREE.search(text or "")))
    digits, scale = re.sub("['’ ]", "", match[1]), _SCALES[match[2]]
    readings = {digits.replace(",", ""), digits.replace(".", "").replace(",", ".")}
    scale *= Decimal("0.01") if re.search(r"\d(?:p\b|¢)", text) else 1
    return amount != "" and any(
        each.count(".") < 2 and Decimal(each) * scale == Decimal(str(amount)) for each in readings
    )


def _same(value: Any, fact: Any) -> bool:
    if isinstance(fact, str) and fact:
        return isinstance(value, str) and value in fact.split("|")
    return type(value) is not bool and value == (None if fact == "" else fact)
