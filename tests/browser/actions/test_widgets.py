"""Controls as component libraries and canvas applications build them."""

import re

import pytest

from browsergate.errors import ActionFailed


async def test_a_list_is_opened_through_the_value_that_is_drawn_over_its_input(user):
    await user.open("""<label for=i>Wood</label><div style="position:relative;width:180px;height:30px"
        onmousedown="p.append('opened')"><input id=i role=combobox readonly style="position:absolute;inset:0;opacity:0">
        <span style="position:absolute;inset:0">Oak</span></div><p id=p></p>""")
    assert '"opened"' in await user.act("click", "Wood")


async def test_a_field_under_a_veil_is_still_covered(user):
    await user.open("<input aria-label=Wood><div style='position:fixed;inset:0'>Wait</div>")
    with pytest.raises(ActionFailed, match="covered"):
        await user.do("click", "Wood")


async def test_a_click_by_text_takes_the_option_in_view_over_a_cell_with_the_same_words(user):
    await user.open("""<body onclick="p.append(event.target.id)"><div id=cell>Teak</div><p id=p style="margin-top:200px">
        <div style="position:absolute;top:0;z-index:50;background:white;width:300px"><p id=option>Teak<p>Oak</div>""")
    assert '"option"' in await user.act("click", text="Teak")


async def test_controls_that_a_canvas_draws_are_shown_and_can_be_clicked(user):
    await user.open("""<canvas width=300 height=100><button onclick="p.append('moored')">Moor</button></canvas>
        <div role=button aria-label=Accessible onclick="p.append(' built')"
         style="position:absolute;left:-1px;top:-1px;width:1px;height:1px"></div><p id=p></p>""")
    await user.do("click", "Moor")
    assert '"moored built"' in await user.act("click", "Accessible")


async def test_scrolling_reports_the_box_that_moved_inside_a_grid(user):
    await user.open("""<div role=grid aria-label=Berths onclick="" style="cursor:pointer;width:300px">
        <div style="height:100px;overflow:auto"><div style="height:1100px;width:900px">Rows</div></div></div>""")
    ref = re.search(r"ref=(e\d+)", user.seen)[1]
    assert re.fullmatch(r"scroll: now 250 of 10\d\d px down", (await user.do("scroll", ref=ref, dy=250)).text)
    assert re.fullmatch(r"scroll: now 40 of 6\d\d px across", (await user.do("scroll", ref=ref, dx=40)).text)


async def test_a_long_run_of_equal_controls_is_folded_and_its_refs_still_work(user):
    squares = "".join(f"<i class=day onclick='p.append({n})' style='padding:2px 4px'></i> " for n in range(300))
    first, rest = (await user.open(f"{squares}<p id=p></p>")).splitlines()
    assert "clickable" in first
    last = re.fullmatch(r"\(299 more of the same: e\d+ to (e\d+)\)", rest)[1]
    assert '"299"' in await user.act("click", ref=last)


@pytest.mark.parametrize("halves", [[{}], [{"op": "down"}, {"op": "up"}]], ids=["click", "down and up"])
async def test_an_option_of_a_native_list_is_chosen_by_position_and_not_the_button_beneath(user, halves):
    await user.open("""<select id=s style="width:200px"><option>Kiel<option>Oslo<option>Riga</select><br>
        <button onclick="this.append(' was clicked')" style="width:200px;height:200px">Order</button>""")
    for half in halves:
        await user.do("click", x=50, y=16, **half)
    y = await user.driver.page.evaluate("s.options[2].getBoundingClientRect().y + 8")
    for half in halves:
        await user.do("click", x=50, y=y, **half)
    seen = await user.look()
    assert '[value="Riga"]' in seen and "was clicked" not in seen


async def test_a_click_does_not_fall_through_a_list_that_the_keyboard_opened(user):
    await user.open("""<select aria-label=Port style="width:200px"><option>Kiel<option>Oslo</select><br>
        <button onclick="this.append(' was clicked')" style="width:200px;height:200px">Order</button>""")
    await user.do("press", "Port", key="Space")
    with pytest.raises(ActionFailed, match="nothing under it was clicked"):
        await user.do("click", x=50, y=70)
    await user.do("click", x=50, y=70)
    seen = await user.look()
    assert '[value="Oslo"]' in seen and "was clicked" not in seen
