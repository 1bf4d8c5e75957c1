import asyncio
import json

import pytest

from browsergate.approvals.recipe_rules import RunningRecipe
from browsergate.policy.operations import Operation
from browsergate.scope.redaction import Redactor
from tests.product import OPEN_LOOPBACK
from tests.recipes.harbour import PASSWORD, record_booking

BOOK = Operation("POST", "https://harbour.example", "/book")
APPROVED = {"ship": "Fram", "note": "For Fram, today", "account": "acct_9f8e7d6c5b4a", "csrf": "a1", "count": "1"}


def rule(fields, operation=BOOK, revision="1", **values):
    running = RunningRecipe("rc_1", "book", revision, {"ship": "Fram"} | values)
    return running.rule_for(operation, list(fields.items()), Redactor())


def test_a_rule_covers_other_parameters_and_tokens():
    assert rule(APPROVED).covers(rule(APPROVED | {"ship": "1", "csrf": "b2", "note": "For Fram, today"}, ship="1"))
    assert rule(APPROVED).covers(rule(APPROVED | {"ship": "Maud", "note": "For Maud, today"}, ship="Maud"))
    assert "csrf (the site's token)" in rule(APPROVED).description


@pytest.mark.parametrize(
    "other",
    [
        rule(APPROVED | {"insurance": ""}),
        rule({name: value for name, value in APPROVED.items() if name != "count"}),
        rule(APPROVED | {"account": "acct_000000000001"}),
        rule(APPROVED | {"ship": "Maud"}),
        rule(APPROVED | {"count": "500", "ship": "500"}, ship="500"),
        rule(APPROVED | {"ship": "\0ship\0"}),
        rule(APPROVED, Operation("POST", "https://harbour.example", "/book", ("action=cancel",))),
        rule(APPROVED, Operation("POST", "https://harbour.example", "/cancel")),
        rule(APPROVED, Operation("POST", "https://other.example", "/book")),
        rule(APPROVED, revision="2"),
    ],
)
def test_a_rule_covers_nothing_else(other):
    assert not rule(APPROVED).covers(other)


async def test_a_signed_in_recipe_runs_with_nobody_present_until_its_form_or_the_recipe_changes(model, harbour, name):
    product, harbour.needs_sign_in = model.gate.product, True
    product.cli("secrets", "set", "harbour", "--domain", harbour.site.address, input=PASSWORD)
    await record_booking(model, harbour, name)
    model.person.also = {"recipe": True}
    await model.gate.call("run_recipe", name=name, parameters={"ship": "Fram", "port": "Oslo"})
    assert len(model.person.questions) == 2

    async def from_cron(*values):
        done = await asyncio.to_thread(product.cli, "recipes", "run", name, *values, "--json")
        return done.returncode, json.loads(done.stdout).get("error", {}).get("code")

    product.configure(f"{OPEN_LOOPBACK}[approvals]\nexpire_seconds = 1")
    try:
        assert await from_cron("ship=Maud", "port=Riga") == (0, None)
        assert harbour.bookings[-1] == {"ship": "Maud", "port": "13"}
        harbour.extra = "<input type=hidden name=insurance value=yes>"
        assert await from_cron("ship=Gjøa") == (3, "approval_denied")
    finally:
        product.configure(OPEN_LOOPBACK)
    assert len(harbour.bookings) == 3

    model.person.reset()
    model.seen, harbour.extra, harbour.needs_sign_in = "", "", False
    await model.open(harbour.url)
    await model.do("fill", "Ship", text="Maud")
    await model.do("click", "Book")
    assert len(model.person.questions) == 1, "the approval is the recipe's alone"

    exported = product.cli("recipes", "export", name).stdout
    product.cli("recipes", "import", "-", input=exported)
    assert len(json.loads(product.cli("recipes", "show", name, "--json").stdout)["approvals"]) == 2
    product.cli("recipes", "import", "-", input=exported.replace("Gorch Fock", "Fram"))
    assert json.loads(product.cli("approvals", "rules", "--json").stdout) == []
