import io

import pytest
from PIL import Image

from browsergate.errors import ActionFailed, InvalidInput, PolicyDenied


async def test_fill_replaces_and_type_adds_key_by_key(user):
    await user.open("""<input aria-label=Name value=old onkeydown="keys.append(event.key)"><p id=keys></p>
        <div contenteditable aria-label=Note>Draft</div>""")
    assert await user.act("fill", "Name", value="né") == '~ textbox "Name" [ref=e1] [value="né"]'
    assert '[value="Final"]' in await user.act("fill", "Note", text="Final")
    assert await user.act("type", "Name", text="ab") == '~ textbox "Name" [ref=e1] [value="néab"]\n+ "ab"'
    await user.act("press", key="ctrl+A")
    assert '~ textbox "Name" [ref=e1]\n' in await user.act("press", key="BackSpace")
    assert 'focus is on textbox "Note"' in (await user.do("press", key="Tab")).text
    await user.look()
    assert await user.act("fill", "Note", text="") == '~ textbox "Note" [ref=e2]'
    with pytest.raises(InvalidInput, match="not a key"):
        await user.do("press", key="hello")


async def test_enter_submits_and_the_host_learns_where_to(user):
    await user.open("<form action=/find><input name=q aria-label=Search></form>", {"/find": "Results"})
    await user.do("fill", "Search", text="tea")
    assert await user.act("press", key="Enter") == f'page "" {user.site.url}/find?q=tea\n"Results"'
    assert user.host.steps[-1].href == f"{user.site.url}/find"


async def test_lists_and_pickers_take_values_and_explain_refusals(user):
    await user.open("""<select aria-label=Size onchange="this.after(this.value)">
        <option>Small<option value=l>Large</select>
        <select aria-label=Tags multiple><option>a<option>b<option>c</select>
        <input type=date aria-label=Day><input aria-label=Fixed readonly>""")
    assert '+ "l"' in await user.act("select", "Size", value="Large")
    assert '[value="a","c"]' in await user.act("select", "Tags", values=["a", "c"])
    assert '[value="2027-02-03"]' in await user.act("fill", "Day", text="2027-02-03")
    for action, name, reason in [
        ("select", "Size", 'Nearest: "Large"'),
        ("fill", "Day", "2027-01-31"),
        ("fill", "Fixed", "read-only"),
    ]:
        with pytest.raises(ActionFailed, match=reason):
            await user.do(action, name, text="Larg")


async def test_a_secret_reaches_the_field_and_no_text_that_we_return(user):
    await user.open("""<input aria-label=Key oninput="echo.innerText = document.title = this.value;
        console.log(this.value); fetch('/log?' + this.value)"><p id=echo></p>""")
    replies = [await user.act("fill", "Key", text="{{secret}}")]
    assert await user.driver.page.evaluate("document.querySelector('input').value") == user.host.secret
    for key in ("Backspace", "ArrowLeft", "Space", "Control+z"):
        replies.append(await user.act("press", key=key))
    assert await user.driver.page.evaluate("document.querySelector('input').value") == user.host.secret
    with pytest.raises(ActionFailed, match="Copying is off"):
        await user.do("press", key="Control+c")
    replies += [(await user.do(name)).text for name in ("snapshot", "console", "network", "read", "tabs")]
    assert 'textbox "Key" [ref=e1] [filled]' in replies[0]
    assert user.host.secret[:4] not in "".join(replies) + repr(user.host.steps)
    for probe in ({"action": "wait", "seconds": 0}, {"action": "click"}, {"action": "evaluate"}):
        with pytest.raises((ActionFailed, PolicyDenied)):
            await user.do(**probe, text=user.host.secret[:4])


async def test_a_secret_can_be_replaced_and_submitted_and_stays_hidden_if_cut_short(user):
    await user.open("<form action=/in><input aria-label=Key name=k maxlength=9></form>", {"/in": "In"})
    for text in ("{{secret}}", "other", "{{secret}}"):
        await user.do("fill", "Key", text=text)
    assert await user.act("press", key="Enter") == f'page "" {user.site.url}/in?k=•••\n"In"'
    assert f"k={user.host.secret[:9]}" in [seen.query for seen in user.site.log]


async def test_a_secret_is_judged_by_the_frame_that_has_the_focus(user, serve):
    other = serve({"/": "<input aria-label=Inner>"})
    await user.open(f'<iframe src="http://localhost:{other.port}/"></iframe>')
    await user.do("click", "Inner")
    assert "[filled]" in await user.act("type", text="{{secret}}")
    assert user.host.typed_into == [f"http://localhost:{other.port}/"]


async def test_a_code_spreads_over_boxes_that_pass_the_focus_on(user):
    user.host.secret = "492"
    await user.open('<input aria-label=Digit maxlength=1 oninput="this.nextSibling?.focus()">' * 3)
    assert (await user.act("type", ref="e1", text="{{secret}}")).count("[filled]") == 3


async def test_showing_a_password_does_not_show_it_to_us(user):
    await user.open("<input id=p type=password aria-label=Password><button onclick=\"p.type = 'text'\">Show</button>")
    await user.do("fill", "Password", text="hunter2")
    assert await user.act("click", "Show") == '~ textbox "Password" [ref=e1] [filled]'


async def test_screenshots_black_out_a_secret_wherever_it_shows(user):
    await user.open("""<style>body > * {position:fixed; left:0; margin:0; border:0; font:20px monospace}</style>
        <input aria-label=Key style="top:0" oninput="echo.innerHTML = frames[0].document.body.innerHTML =
          `<b>${this.value.slice(0, 3)}</b>${this.value.slice(3)}`"><p id=echo style="top:100px"></p>
        <iframe style="top:200px" srcdoc="<body style='margin:0;font:20px monospace'>"></iframe>""")
    await user.do("fill", "Key", text="{{secret}}")
    for full_page in (False, True):
        image = Image.open(io.BytesIO((await user.do("screenshot", fullPage=full_page)).image)).convert("L")
        assert image.size == (800, 600)
        assert [image.crop((2, top + 4, 170, top + 18)).getextrema()[1] < 60 for top in (0, 100, 200)] == [True] * 3
        assert image.getpixel((400, 400)) > 200
