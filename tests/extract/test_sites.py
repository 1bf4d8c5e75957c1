"""Whole vendor sites, model-written in the ways that real ones are built, each asked in many wordings."""

import json
import tomllib
from pathlib import Path

import pytest

from browsergate.content import read
from browsergate.extract import Extractor, Target
from tests.extract.answers import facts_of, is_right
from tests.extract.layouts import SITES
from tests.extract.pages import SITE, checked

HERE = Path(__file__).parent
SCHEMAS = tomllib.loads((HERE / "vendor_schemas.toml").read_text(encoding="utf-8"))
TARGETS = {name: Target.parse(json.loads(case["schema"]), case.get("prompt", "")) for name, case in SCHEMAS.items()}


@pytest.mark.parametrize("name", SITES)
def test_every_wording_gets_the_sites_regions_plans_and_prices(name: str) -> None:
    pages = [
        read(html.encode(), SITE + path, "text/html; charset=utf-8") for path, html in SITES[name]["pages"].items()
    ]
    facts, wrong = facts_of(SITES[name]), {}
    for wording, target in TARGETS.items():
        extractor = Extractor(target)
        for page in pages:
            extractor.add(page)
        if not is_right(data := checked(extractor).data, SCHEMAS[wording]["answer"], facts):
            wrong[wording] = data
    assert not wrong, wrong
