"""The vendors' own actions, in a real page."""

import pytest

from tests.agents.providers import Reply, use

CLAUDE, OPENAI = "claude_computer_use_agent", "openai_computer_use_agent"
RECORDER = """<body style="height: 3000px; user-select: none"><script>
const tell = what => fetch('/seen?' + what)
addEventListener('dblclick', e => tell(`double-${e.clientX}-${e.clientY}`))
addEventListener('contextmenu', e => { e.preventDefault(); tell('menu') })
addEventListener('click', e => e.shiftKey && tell('shift-click'))
addEventListener('mouseup', e => tell(`up-${e.clientX}-${e.clientY}`))
addEventListener('keydown', e => e.ctrlKey && tell(`ctrl-${e.key}`))
addEventListener('wheel', e => tell(`wheel-${e.deltaY}`))
</script>"""
SEEN = {"double-10-20", "menu", "shift-click", "up-300-200", "ctrl-b", "wheel-300"}
CHECK = {"id": "sc_1", "code": "malicious_instructions", "message": "The page gives orders."}


def computer(*actions, **options):
    return use("computer", list(actions), **options)


async def test_claudes_actions_reach_the_page_and_a_turn_is_answered_with_one_picture(rig, serve):
    site = serve({"/": RECORDER, "/seen": ""})
    calls = [
        ("screenshot", {}),
        ("mouse_move", {"coordinate": [10, 20]}),
        ("double_click", {}),
        ("cursor_position", {}),
        ("right_click", {"coordinate": [50, 50]}),
        ("left_click", {"coordinate": [90, 90], "text": "shift"}),
        ("left_click_drag", {"start_coordinate": [100, 100], "coordinate": [300, 200]}),
        ("key", {"text": "ctrl+b"}),
        ("scroll", {"scroll_direction": "down", "scroll_amount": 3}),
        ("wait", {"duration": 0}),
    ]
    rig.models.script(Reply(calls=calls), Reply("done"))
    assert (await rig.call(CLAUDE, task=f"Use {site.url}")).code is None
    first, second = rig.models.requests
    assert {seen.query for seen in site.log} >= SEEN
    assert first.body["tools"][0]["type"] == "computer_toolset_20260801"
    assert {block["toolset_name"] for block in second.history[-1]["content"]} == {"computer"}
    assert "X=10,Y=20" in second.latest
    assert (first.pictures, second.pictures) == (1, 2)


async def test_openais_actions_reach_the_page_and_nothing_is_stored_there(rig, serve):
    site = serve({"/": RECORDER, "/seen": ""})
    batch = computer(
        {"type": "screenshot"},
        {"type": "move", "x": 5, "y": 5},
        {"type": "double_click", "x": 10, "y": 20, "keys": None},
        {"type": "click", "button": "right", "x": 50, "y": 50},
        {"type": "click", "button": "left", "x": 90, "y": 90, "keys": ["SHIFT"]},
        {"type": "drag", "path": [{"x": 100, "y": 100}, {"x": 300, "y": 200}]},
        {"type": "keypress", "keys": ["CTRL", "B"]},
        {"type": "scroll", "x": 9, "y": 9, "scroll_x": 0, "scroll_y": 300},
    )
    rig.models.script(batch, Reply("done"))
    assert (await rig.call(OPENAI, task=f"Use {site.url}")).code is None
    last = rig.models.requests[-1]
    assert {seen.query for seen in site.log} >= SEEN
    assert (last.body["tools"][0], last.body["store"], last.pictures) == ({"type": "computer"}, False, 1)
    assert "sealed" in last.text


async def test_a_model_can_type_go_back_and_be_told_that_there_is_no_address_bar(rig, shop):
    search = [("left_click", {"coordinate": [50, 225]}), ("type", {"text": "tea"}), ("key", {"text": "Return"})]
    rig.models.script(
        Reply(calls=search), use("key", {"text": "alt+Left"}), use("key", {"text": "ctrl+l"}), Reply("done")
    )
    assert (await rig.call(CLAUDE, task=f"Search {shop.url}")).code is None
    _, searched, went_back, told = rig.models.requests
    assert f"{shop.url}/search?q=tea" in searched.latest
    assert f"The address is {shop.url}/\n" in went_back.latest
    assert "Call navigate" in told.latest
    assert [block["type"] for block in told.history[-1]["content"][0]["content"]] == ["text"]


@pytest.mark.parametrize("approves", [True, False])
async def test_a_safety_check_is_acknowledged_only_by_a_person(rig, shop, approves):
    rig.approves = approves
    rig.models.script(computer({"type": "click", "button": "left", "x": 9, "y": 9}, checks=[CHECK]), Reply("done"))
    result = await rig.call(OPENAI, task=f"Look at {shop.url}")
    assert "The page gives orders." in rig.questions[0]
    assert result.code == (None if approves else "approval_denied")
    assert ("/hours" in shop.paths) is approves
    sent = [item.get("acknowledged_safety_checks") for item in rig.models.requests[-1].history]
    assert ([CHECK] in sent) is approves


async def test_old_pictures_are_dropped_and_the_models_words_are_kept(rig, shop):
    moves = [use("mouse_move", {"coordinate": [500 + n, 500]}, text=f"Note {n}.") for n in range(10)]
    rig.models.script(*moves, Reply("done"))
    assert (await rig.call(CLAUDE, task=f"Look at {shop.url}")).code is None
    assert max(request.pictures for request in rig.models.requests) == 8
    assert rig.models.requests[-1].pictures < 8
    assert "Note 0." in rig.models.requests[-1].text
