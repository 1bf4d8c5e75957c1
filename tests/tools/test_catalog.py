import re
from pathlib import Path

import pytest

from browsergate.config.schema import parse_config
from browsergate.policy.grants import TOOL_NAMES
from browsergate.tools.catalog import TOOLS
from tests.tools import reference

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_a_grant_can_name_every_tool():
    assert sorted(TOOL_NAMES) == sorted(TOOLS)


def test_the_reference_page_is_that_of_the_declarations():
    assert reference.PAGE.read_text() == reference.current(), "run scripts/reference"


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_the_manuals_configs_are_valid_and_its_links_lead_somewhere(page):
    text = page.read_text()
    for config in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        parse_config(config)
    links = re.findall(r"\]\(([\w./-]+\.(?:md|png))(?:#[\w-]+)?\)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
