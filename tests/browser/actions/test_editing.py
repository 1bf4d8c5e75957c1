import pytest

from browsergate.browser.actions.keyboard import native_keys
from browsergate.errors import ActionFailed

CODE = "def tide(port):\n    if port:\n        return (1,\n\n                2)\nprint(tide('Kiel'))\n"
# Like Monaco and CodeMirror, it takes keys through a hidden textarea, indents what is typed and draws few lines.
EDITOR = """<div style="position:relative;height:90px;cursor:text">
<div style="position:relative;overflow:hidden;width:3px;height:0"><textarea id=keys aria-label=Source
 style="position:absolute"></textarea></div><pre id=drawn></pre></div><script>
let text = "a\\nb\\nc\\nprice = 12\\n", all = false;
const put = (added) => { text = (all ? "" : text) + added; all = false; drawn.textContent = text.split("\\n", 2).join("\\n") };
keys.onkeydown = (e) => { if (e.key != "Control") all = e.ctrlKey && e.key == "a" };
keys.oninput = () => { put(keys.value.replaceAll("\\n", "\\n  ")); keys.value = "" };
keys.onpaste = (e) => { put(e.clipboardData.getData("text/plain")); e.preventDefault() };
keys.oncopy = (e) => { if (all) e.clipboardData.setData("text/plain", text); e.preventDefault() };
put("")</script>"""


async def test_an_editor_is_filled_read_and_changed_beyond_the_lines_that_it_draws(user):
    assert "[editor]" in await user.open(EDITOR)
    assert "price = 12" not in user.seen
    await user.do("replace", "Source", old="12", text="14")
    assert (await user.do("read", "Source")).text == "a\nb\nc\nprice = 14\n"
    await user.do("fill", "Source", text=CODE)
    assert await user.driver.page.evaluate("text") == CODE


async def test_a_hidden_trap_for_robots_is_no_editor(user):
    trap = "<div style='position:relative;overflow:hidden;height:0'><textarea name=site style='position:absolute'></textarea></div>"
    assert "textbox" not in await user.open(f"<form style='position:relative'>{trap}<pre>Sign the book</pre></form>")


async def test_a_long_field_says_that_it_is_cut_and_is_searched_changed_and_read_whole(user):
    text = "".join(f"Berth {number} costs {number + 100} crowns.\n" for number in range(600))
    assert f"[length={len(text)}, cut" in await user.open(f"<textarea aria-label=Tariffs>{text}</textarea>")
    found = (await user.do("find", text="berth 590 ")).text
    assert "Berth 590 costs 690" in found and len(found) < 300
    assert "Berth 590 costs 7 crowns" in (await user.do("replace", "Tariffs", old="costs 690", text="costs 7")).text
    assert (await user.do("read", "Tariffs")).text == text.replace("costs 690", "costs 7")
    await user.driver.changes()
    changes = await user.act("replace", "Tariffs", old="costs 105", text="costs 501")
    assert "Berth 5 costs 501" in changes and len(changes) < 400


@pytest.mark.parametrize(("old", "reason"), [("rope", "more than once"), ("Rope", "does not hold")])
async def test_replace_changes_nothing_unless_the_text_stands_once(user, old, reason):
    await user.open("<input aria-label=Note value='rope and rope'>")
    with pytest.raises(ActionFailed, match=reason):
        await user.do("replace", "Note", old=old, text="chain")
    assert (await user.do("read", "Note")).text == "rope and rope"


async def test_replace_keeps_the_formatting_around_it(user):
    await user.open("<div id=d contenteditable aria-label=Page><p>A <b>fair</b> price of 12.</p><p>Next</p></div>")
    await user.do("replace", "Page", old="12", text="14")
    assert await user.driver.page.evaluate("d.innerHTML") == "<p>A <b>fair</b> price of 14.</p><p>Next</p>"


async def test_a_password_or_a_secret_is_neither_read_nor_searched(user):
    await user.open("<input type=password aria-label=Password value=hunter22><input aria-label=Key>")
    await user.do("fill", "Key", text="{{secret}}")
    for name in ("Password", "Key"):
        for action in ({"action": "read"}, {"action": "replace", "old": "r", "text": "x"}):
            with pytest.raises(ActionFailed, match="password or a secret"):
                await user.do(action.pop("action"), name, **action)
    for part in ("hunter", "tr0ub"):
        assert (await user.do("find", text=part)).text.startswith("No line")


async def test_find_gives_each_line_with_what_holds_it_and_the_controls_after_it(user):
    await user.open("".join(f"<article><p>Berth {n}<p><button>Book {n}</button></article>" for n in range(60)))
    lines = (await user.do("find", text="berth 41")).text.splitlines()
    assert [line.partition(" [")[0] for line in lines] == ["article", ' "Berth 41"', ' button "Book 41"']


@pytest.mark.parametrize(
    ("asked", "mac", "sent"),
    [
        ("Control a", True, "Meta a"),
        ("Control Shift z", True, "Meta Shift z"),
        ("Control End", True, "Meta ArrowDown"),
        ("Control Enter", True, "Control Enter"),
        ("Meta a", False, "Control a"),
        ("Control End", False, "Control End"),
    ],
)
def test_an_editing_shortcut_is_sent_as_the_platform_spells_it(asked, mac, sent):
    assert native_keys(asked.split(), mac=mac) == sent.split()
