import asyncio

import pytest

from browsergate.errors import ActionFailed, ApprovalDenied, InvalidInput


async def test_clicks_are_real_and_carry_button_count_and_modifiers(user):
    await user.open("""<button style="position:fixed;left:0;top:0;width:99px;height:40px">Hit</button><p id=p></p>
        <script>onmouseup = (e) => p.innerText = [e.isTrusted, e.button, e.detail, e.shiftKey, e.clientX]</script>""")
    assert '"true,0,2,true,49"' in await user.act("click", "Hit", count=2, modifiers=["Shift"])
    assert '"true,2,1,false,10"' in await user.act("click", x=10, y=10, button="right")
    assert user.host.steps[-1].description == 'right-click button "Hit"'
    assert '"true,0,1,false,5"' in await user.act("click", "Hit", x=5, y=5)
    assert '"true,0,1,false,49"' in await user.act("click", text="Hit")
    with pytest.raises(InvalidInput, match="outside the 800x600 viewport"):
        await user.do("click", x=900, y=10)


async def test_the_host_learns_the_target_and_can_stop_the_click(user):
    await user.open('<div style="height:3000px"></div><a href="/delete?id=1"><b>Delete</b></a>')

    async def refuse(step):
        raise ApprovalDenied("No.")

    user.host.on_step = refuse
    with pytest.raises(ApprovalDenied):
        await user.do("click", "Delete")
    step = user.host.steps[-1]
    assert (step.description, step.role, step.name) == ('click link "Delete"', "link", "Delete")
    assert step.href == f"{user.site.url}/delete?id=1"
    assert 0 <= step.box.y < 600
    assert "/delete" not in user.site.paths


async def test_a_target_that_changes_while_a_person_decides_is_not_clicked(user):
    await user.open("<a id=a href=/keep>Open</a>")

    async def swap(step):
        await user.driver.page.evaluate("a.href = '/delete'")
        await asyncio.sleep(0.06)

    user.host.on_step = swap
    with pytest.raises(ActionFailed, match="not clicked"):
        await user.do("click", "Open")
    assert "/delete" not in user.site.paths


async def test_what_jumps_under_the_pointer_is_not_clicked(user):
    await user.open("""<button onmouseover="trap.hidden = false">Read</button>
        <button id=trap hidden style="position:fixed;inset:0;width:100%" onclick="this.remove()">Buy</button>""")
    with pytest.raises(ActionFailed, match='covered by button "Buy"'):
        await user.do("click", "Read")
    assert '"Buy"' in await user.look()


async def test_covered_and_disabled_targets_say_why(user):
    await user.open("""<button>Under</button><button disabled>Off</button>
        <div role=dialog aria-label=Cookies style="position:fixed;inset:0"><p>We use them</p></div>""")
    with pytest.raises(ActionFailed, match=r'button "Under" \[ref=e1\] is covered by dialog "Cookies"'):
        await user.do("click", "Under")
    with pytest.raises(ActionFailed, match="is disabled"):
        await user.do("click", "Off")


async def test_check_sets_a_state_even_through_a_label_that_stands_in(user):
    await user.open("<input type=checkbox id=c hidden><label for=c>Agree</label>")
    assert await user.act("check", "Agree") == '~ checkbox "Agree" [ref=e1] [checked]'
    assert await user.act("check", "Agree") == "Nothing changed."
    assert await user.act("check", "Agree", checked=False) == '~ checkbox "Agree" [ref=e1]'


async def test_hover_opens_a_menu(user):
    await user.open("<style>a{display:none} div:hover a{display:block}</style><div><button>Menu</button><a href=/>Item")
    assert '+ link "Item"' in await user.act("hover", "Menu")


async def test_the_wheel_moves_the_page_or_the_box_under_it(user):
    await user.open("""<div aria-label=Box style="height:99px;overflow:auto"><p style="height:900px">Long</p></div>
        <div style="height:3000px"></div><button>End</button>""")
    assert "now 200 of" in (await user.do("scroll", "Box", dy=200)).text
    assert "now 500 of" in (await user.do("scroll", dy=500)).text
    await user.do("scroll", "End")
    assert await user.driver.page.evaluate("scrollY") > 2000


async def test_html5_and_pointer_drags_both_arrive(user):
    await user.open("""<p draggable=true ondragstart="event.dataTransfer.setData('text', 'Card')">Card</p>
        <p ondragover="event.preventDefault()"
           ondrop="this.append(` got ${event.dataTransfer.getData('text')}`)">Bin</p>
        <input type=range aria-label=Level value=50 style="width:200px">""")
    assert '"Bin got Card"' in await user.act("drag", "Card", toRef=user.ref("Bin"))
    assert '[value="100"]' in await user.act("drag", "Level", dx=150)


async def test_a_target_that_flickers_when_hovered_is_still_clicked_once(user):
    await user.open("""<button onclick="this.after('Clicked')" onmouseover="this.onmouseover = null;
        this.hidden = true; requestAnimationFrame(() => this.hidden = false)">Like</button>""")
    assert '+ "Clicked"' in await user.act("click", "Like")


async def test_text_that_is_split_among_inline_elements_can_be_clicked(user):
    await user.open("<div onclick=\"this.textContent = 'Moved'\"><u>M</u>ove to Trash</div>")
    assert "Moved" in await user.act("click", text="Move to Trash")
