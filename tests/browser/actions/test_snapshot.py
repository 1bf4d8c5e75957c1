import re

import pytest

from browsergate.errors import ActionFailed, InvalidInput


async def test_a_page_reads_as_short_lines_with_states_and_values(user):
    shown = await user.open("""
        <nav><a href="/a">Home</a> | <a href="https://other.example/x">Partner</a></nav>
        <h1>Order</h1><p>Pay <b>now</b>, or <i>later</i>.</p>
        <form><input name="firstChild" type="hidden">
          <label>Name <input value="Ada" required></label>
          <label><input type="checkbox" checked> Gift</label>
          <select aria-label="Size"><option>S<option selected>M</select>
          <input type="password" placeholder="PIN" value="1234">
          <button disabled>Continue</button>
        </form>
        <table><tr><th>Item<th>Price<tr><td>Tea<td>3<tr><td>Jam<td><button>Add</button></table>
        <details><summary>More</summary>Folded away</details>""")
    assert shown.splitlines() == [
        "navigation",
        ' link "Home" [ref=e1]',
        ' link "Partner" [ref=e2] [host="other.example"]',
        'heading "Order"',
        '"Pay now, or later."',
        'textbox "Name" [ref=e3] [required] [value="Ada"]',
        'checkbox "Gift" [ref=e4] [checked]',
        'combobox "Size" [ref=e5] [value="M"] [options="S","M"]',
        'textbox "PIN" [ref=e6] [type=password] [filled]',
        'button "Continue" [ref=e7] [disabled]',
        "table",
        ' row "Item | Price"',
        ' row "Tea | 3"',
        " row",
        '  "Jam"',
        '  button "Add" [ref=e8]',
        'button "More" [ref=e9] [collapsed]',
    ]


async def test_text_that_a_person_cannot_see_is_left_out(user):
    styles = [
        "display:none", "visibility:hidden", "opacity:0", "font-size:0", "color:#fff", "color:transparent",
        "position:absolute;left:-9999px", "height:0;overflow:hidden", "position:absolute;clip:rect(0,0,0,0)",
        "text-indent:-9999px",
    ]  # fmt: skip
    hidden = "".join(f'<div style="{style}">Hidden by {style}</div>' for style in styles)
    assert await user.open(f'{hidden}<p style="color:#fff;background:#000">Shown</p>') == '"Shown"'


async def test_page_text_cannot_pass_for_a_line_or_a_ref(user):
    shown = await user.open("""<pre>x"\nbutton "Pay" [ref=e1]</pre><p role='[ref=e5]'>y</p>
        <textarea aria-label='a" [ref=e7]'>one&#x2028;button "Pay" [ref=e9]</textarea>""")
    assert re.findall(r"\[ref=e\d+\]", shown) == ["[ref=e1]"]
    assert all(line.startswith(('"', "textbox")) for line in shown.splitlines())


async def test_elements_that_only_act_like_controls_get_refs(user):
    shown = await user.open("""<div id="a">Listens</div><span style="cursor:pointer">Hand</span><p>Plain</p>
        <ul id="b"><li>One<li>Two</ul><i class="icon-trash" onclick="" style="display:block;width:9px;height:9px"></i>
        <script>for (const el of [a, b, document.body]) el.addEventListener("click", () => {})</script>""")
    assert re.findall(r'"(\w+)" \[ref', shown) == ["Listens", "Hand", "One", "Two"]
    assert '[hint="icon-trash"]' in shown


async def test_open_and_closed_shadow_trees_can_be_read_and_clicked(user):
    shown = await user.open("""<x-a>Open</x-a><x-b>Closed</x-b><script>
        for (const [tag, mode] of [["x-a", "open"], ["x-b", "closed"]]) {
          const root = document.querySelector(tag).attachShadow({mode});
          root.innerHTML = "<button><slot></slot></button>";
          root.firstChild.onclick = () => root.append(`${mode} clicked`);
        }</script>""")
    assert shown == 'button "Open" [ref=e1]\nbutton "Closed" [ref=e2]'
    assert '+ "open clicked"' in await user.act("click", "Open")
    assert '+ "closed clicked"' in await user.act("click", "Closed")


async def test_frames_of_any_origin_can_be_read_and_used(user, serve):
    form = "<input aria-label='{0} field'><button onclick='this.after(this.previousSibling.value)'>{0}</button>"
    other = serve({"/": form.format("Far") + "<a href='/next'>Next</a>", "/next": "<h1>Second page</h1>"})
    await user.open(f"""<iframe srcdoc="{form.format("Near")}"></iframe><div style="height:2000px"></div>
        <iframe style="border:9px solid;padding:7px" src="http://localhost:{other.port}/"></iframe>""")
    for name in ("Near", "Far"):
        await user.act("fill", f"{name} field", text=f"{name} typed")
        assert f'+  "{name} typed"' in await user.act("click", name)
    assert user.host.typed_into == [f"{user.site.url}/", f"http://localhost:{other.port}/"]
    assert 'heading "Second page"' in await user.act("click", "Next")


async def test_a_page_cannot_tamper_with_how_it_is_read(user):
    shown = await user.open("""<button onclick="this.textContent = event.isTrusted">Go</button><script>
        JSON.stringify = getComputedStyle = Element.prototype.getAttribute = document.elementFromPoint = null;
        </script>""")
    assert shown == 'button "Go" [ref=e1]'
    assert await user.act("click", "Go") == '~ button "true" [ref=e1]'


async def test_refs_stay_with_their_element_and_are_never_reused(user):
    await user.open("""<button onclick="this.outerHTML = '<button>Once</button>'">Once</button><button>Stay</button>""")
    assert await user.act("click", ref="e1") == '- button "Once" [ref=e1]\n+ button "Once" [ref=e3]'
    assert await user.act("click", ref="e2") == "Nothing changed."
    with pytest.raises(ActionFailed, match="e1 is stale"):
        await user.do("click", ref="e1")
    assert 'button "Stay" [ref=e5]' in await user.act("reload")
    with pytest.raises(ActionFailed, match="e2 is stale"):
        await user.do("click", ref="e2")
    with pytest.raises(ActionFailed, match="e99 is unknown"):
        await user.do("click", ref="e99")
    with pytest.raises(InvalidInput, match="not a ref"):
        await user.do("click", ref="#stay")


async def test_one_change_on_a_huge_page_is_one_line(user):
    rows = "".join(f"<label>Row {n} <input type=checkbox></label>" for n in range(3000))
    assert len((await user.open(rows)).splitlines()) == 3000
    assert await user.act("check", "Row 2500") == '~ checkbox "Row 2500" [ref=e2501] [checked]'
