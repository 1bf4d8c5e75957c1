"""Targets are described on one real page, and looked for on another."""

import json
import random

import pytest

from browsergate.browser.actions import Action
from browsergate.browser.actions.snapshot import texts_of
from browsergate.recipes.locator import ElementMatcher, TargetNotFound
from browsergate.recipes.locator_builder import build_locator

PORTS = ["Kiel", "Oslo", "Riga", "Kiel West"]


def table(ports, without=None):
    rows = (f"<tr><td>Open<td>{port}<td>{len(port)} berths<td>{button(port, without)}" for port in ports)
    return f"<table>{''.join(rows)}</table>"


def cards(ports, without=None):
    card = "<div class=card><div><b>{}</b></div><div><a href=#>Details</a> {}</div></div>"
    return "".join(card.format(port, button(port, without)) for port in ports)


def wrapped_cards(ports, without=None):
    card = "<section class=x9><div><div><span>{}</span></div><p><a href=#>Details</a></div><h3>{}</h3></section>"
    return "".join(card.format(button(port, without), port) for port in ports)


def flat(ports, without=None):
    return "".join(f"<p>{port}</p>{button(port, without)}" for port in ports)


def icons(ports, without=None):
    icon = "<button {}><svg width=16 height=16><path d='{}'/></svg></button>"
    own = {port: "" if port == without else icon.format(f"data-is='{port}'", "M0 0h9v9z") for port in ports}
    return "<ul>" + "".join(f"<li>{port} {icon.format('', 'M0 0h4v9z')} {own[port]}" for port in ports) + "</ul>"


def one_form(ports, without=None):
    return f"<form>{table(ports, without)}</form>"


def by_country(ports, without=None):
    return "".join(f"<section><h2>Coast {len(port)}{port[0]}</h2>{table([port], without)}</section>" for port in ports)


def button(port, without):
    return "" if port == without else f"<button data-is='{port}'>Book</button>"


@pytest.fixture
async def replay(user):
    """Records a hover on the element marked `was`, and gives the mark of the one that is found on the second page."""

    await user.open("")

    async def show(html):
        await user.driver.page.evaluate(f"document.body.innerHTML = {json.dumps(html)}")
        await user.look()

    async def run(first, was, second, recorded=None, given=None):
        await show(first)
        box = await user.driver.page.evaluate(
            f"(() => {{ const b = document.querySelector(`[data-is='{was}']`).getBoundingClientRect();"
            "return [b.x + b.width / 2, b.y + b.height / 2] })()"
        )
        outcome = await user.driver.perform(Action(action="hover", x=box[0], y=box[1]))
        locator = build_locator(outcome.target, recorded or {})
        await show(second)
        matcher = ElementMatcher(locator, given or recorded or {})
        try:
            found = matcher.choose(
                await user.driver.elements(locator.role, matcher.has_name), texts_of(user.driver.lines)
            )
        except TargetNotFound:
            return None
        return (await user.do("evaluate", ref=found.ref, text="el => el.dataset.is ?? 'unmarked'")).text.strip('"')

    return run


@pytest.mark.parametrize("layout", [table, cards, wrapped_cards, flat, icons, one_form, by_country])
async def test_a_row_is_found_in_any_order_and_no_other_row_stands_in_for_it(replay, layout):
    shuffled = random.Random(3).sample(PORTS, len(PORTS))
    assert await replay(layout(PORTS), "Oslo", layout(shuffled)) == "Oslo"
    assert await replay(layout(PORTS), "Oslo", layout(shuffled), {"port": "Oslo"}, {"port": "Kiel"}) == "Kiel"
    assert await replay(layout(PORTS[:2]), "Oslo", layout(PORTS[:2], without="Oslo")) is None
    assert await replay(layout(PORTS), "Oslo", layout(PORTS[1:]), {"port": "Oslo"}, {"port": "Kiel"}) is None


async def test_a_card_is_found_in_new_markup(replay):
    assert await replay(cards(PORTS), "Riga", wrapped_cards(PORTS[::-1])) == "Riga"


async def test_the_only_row_is_not_taken_for_another_only_row(replay):
    assert await replay(table(["Kiel"]), "Kiel", table(["Oslo"])) is None
    assert await replay(table(["Kiel"]), "Kiel", table(PORTS[::-1])) == "Kiel"


def form(title, *fields, save=True):
    inputs = "".join(f"<label>{field} <input></label>" for field in fields)
    return f"<form><h2>{title}</h2>{inputs}{f'<button data-is={title}>Save</button>' * save}</form>"


ADDRESS = "Street", "Town"
CASES = {
    "a twin in another section": (
        form("Billing", *ADDRESS) + form("Delivery", *ADDRESS), "Billing", form("Delivery", *ADDRESS), None,
    ),
    "a new namesake": (
        form("Billing", *ADDRESS), "Billing", form("Billing", *ADDRESS, save=False) + form("News", "Email"), None,
    ),
    "a new namesake beside its own": (
        form("Billing", *ADDRESS), "Billing", form("News", "Email") + form("Billing", *ADDRESS), "Billing",
    ),
    "the title of another record": (form("Kiel", *ADDRESS), "Kiel", form("Oslo", *ADDRESS), "Oslo"),
    "a namesake in a dialog": (
        "<button data-is=a>OK</button>", "a", "<div role=dialog>Delete all? <button data-is=b>OK</button></div>", None,
    ),
    "a link's new namesake": (
        "<form><h2>Draft</h2><a href=/d/1 data-is=a>Delete</a></form>", "a",
        "<form><h2>Draft</h2></form><form><h2>Account</h2><a href=/me data-is=b>Delete</a></form>", None,
    ),
    "a row's title, after its other cells have changed": (
        "<table><tr><th><a href=/1 data-is=a>ann</a><td>Pilot</table>", "a",
        "<table><tr><th><a href=/1 data-is=b>ann</a><td>Captain</table>", "b",
    ),
    "a longer name": ("<button data-is=a>Save</button>", "a", "<button data-is=b>Save and delete</button>", None),
    "a count": ("<a href=/in data-is=a>Issues 3</a>", "a", "<a href=/in data-is=b>Issues 14</a>", "b"),
    "a number that is no count": ("<a href=/17 data-is=a>Order 17</a>", "a", "<a href=/18 data-is=b>Order 18</a>", None),
    "two links to one place": ("<a href=/x data-is=a>Help</a>", "a", "<a href=/x>Help</a> " * 2, "unmarked"),
    "a field with no label": (
        "<p>Town <input id=q1 data-is=a><p>Street <input id=q2>", "a", "<p>Street <input><p>Town <input data-is=b>", "b",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
async def test_a_control_is_told_from_its_namesakes(replay, case):
    first, was, second, expected = CASES[case]
    assert await replay(first, was, second) == expected
