import json
import subprocess
import sys

import pytest
from pydantic import ValidationError

from browsergate.browser.actions import Action


def test_the_schema_is_small_and_plain_enough_for_every_client():
    schema = json.dumps(Action.model_json_schema())
    assert len(schema) < 2200
    assert not [word for word in ("anyOf", "$ref", "const", "exclusiveMinimum") if f'"{word}"' in schema]


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"action": "navigate"}, "navigate needs `url`"),
        ({"action": "click"}, "click needs `ref`, or `x` and `y`"),
        ({"action": "click", "ref": "e1", "x": 1}, "click needs `y` too"),
        ({"action": "fill", "ref": "e1"}, "fill needs `text`"),
        ({"action": "drag", "ref": "e1"}, "drag needs `toRef`"),
        ({"action": "extract"}, "extract needs `schema`, or `prompt`"),
        ({"action": "tabs", "op": "switch"}, "tabs needs `tab`"),
        ({"action": "dialog", "op": "close"}, "dialog takes `op` accept or dismiss"),
    ],
)
def test_an_incomplete_action_names_what_it_lacks(given, reason):
    with pytest.raises(ValidationError, match=reason):
        Action.model_validate(given)


def test_value_stands_for_text_and_nulls_are_ignored():
    assert Action.model_validate({"action": "fill", "ref": "e1", "value": 7, "count": None}).text == "7"
    assert Action.model_validate({"action": "select", "ref": "e1", "value": ["a", "b"]}).choices == ["a", "b"]


def test_the_input_model_imports_without_the_page_layer():
    check = "import sys; from browsergate.browser.actions import Action; sys.exit('browsergate.browser.page' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
