"""Whole vendor sites, model-written in the ways that real ones are built, each asked in a few of many wordings."""

import json
import random
import tomllib
from pathlib import Path

import pytest

from browsergate.content import read
from browsergate.extract import Extractor, Target
from tests.extract.answers import facts_of, has_nothing_wrong, is_right
from tests.extract.layouts import SITES
from tests.extract.pages import SITE, checked

HERE = Path(__file__).parent
SCHEMAS = tomllib.loads((HERE / "vendor_schemas.toml").read_text(encoding="utf-8"))
TARGETS = {name: Target.parse(json.loads(case["schema"]), case.get("prompt", "")) for name, case in SCHEMAS.items()}


@pytest.mark.parametrize("name", SITES)
def test_any_wording_gets_the_sites_regions_plans_and_prices(name: str) -> None:
    pages = [
        read(html.encode(), SITE + path, "text/html; charset=utf-8") for path, html in SITES[name]["pages"].items()
    ]
    facts, wrong = facts_of(SITES[name]), {}
    for wording in ["plain", "yearly", *random.Random(name).sample(sorted(TARGETS), 2)]:
        extractor = Extractor(TARGETS[wording])
        for page in pages:
            extractor.add(page)
        result, answer = checked(extractor), SCHEMAS[wording]["answer"]
        excused = SITES[name].get("uncertain") and result.missing and has_nothing_wrong(result.data, answer, facts)
        if not (excused or is_right(result.data, answer, facts)):
            wrong[wording] = result.data
    assert not wrong, wrong


@pytest.mark.parametrize(("text", "amount"), [("$19", 100), ("$19", 0), ("Contact us", 0), ("$100", 10), ("$1.50", 15)])
def test_the_checker_compares_amounts_exactly(text: str, amount: int) -> None:
    assert not is_right(text, "highest text", {"highest": amount})
