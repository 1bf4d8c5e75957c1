import io

import pytest
from PIL import Image

from browsergate.errors import ActionFailed
from tests.site import Response


async def test_a_pop_up_becomes_the_current_tab_until_it_closes(user):
    popup = "<title>Pop</title><button onclick='window.close()'>Done</button>"
    await user.open("<button onclick=\"window.open('/pop')\">Open</button><a href=/pop>Link</a>", {"/pop": popup})
    shown = await user.act("click", "Open")
    assert f'tab 2 "Pop" {user.site.url}/pop [current]' in shown
    with pytest.raises(ActionFailed, match="is in tab 1"):
        await user.do("click", "Open")
    assert 'button "Open" [ref=e1]' in await user.act("click", "Done")
    assert 'button "Done"' in await user.act("click", "Link", modifiers=["Control"])


async def test_tabs_open_switch_and_close(user):
    await user.open("First", {"/b": "Second"})
    assert '"Second"' in await user.act("tabs", op="new", url="/b")
    assert '"First"' in await user.act("tabs", op="switch", tab=1)
    assert '"Second"' in await user.act("tabs", op="close")
    with pytest.raises(ActionFailed, match="no tab 1"):
        await user.do("tabs", op="switch", tab=1)
    assert await user.act("tabs", op="close") == 'page "" about:blank'


async def test_a_dialog_is_shown_and_blocks_the_page_until_answered(user):
    await user.open("""<button onclick="this.after(`${prompt('Name?', 'Ada')} ${confirm('Sure?')}`)">Ask</button>""")
    assert 'dialog prompt "Name?" [value="Ada"] is open' in await user.act("click", "Ask")
    with pytest.raises(ActionFailed, match="dialog action"):
        await user.do("click", "Ask")
    assert (await user.driver.screenshot()).startswith(b"\xff\xd8")
    assert 'dialog confirm "Sure?"' in await user.act("dialog", op="accept", text="Grace")
    assert '+ "Grace false"' in await user.act("dialog", op="dismiss")


async def test_a_dialog_during_loading_is_shown_too(user):
    await user.open("Home", {"/alert": "<script>alert('Hello')</script>Loaded"})
    assert 'dialog alert "Hello"' in await user.act("navigate", url="/alert")
    assert '"Loaded"' in await user.act("press", key="Enter")


async def test_files_go_up_through_inputs_and_buttons(user):
    (user.host.folder / "a.txt").write_text("hello")
    await user.open("""<script>const show = async (el) => el.after(el.id + await el.files[0].text())</script>
        <input type=file id=one aria-label=File onchange="show(this)">
        <input type=file id=two hidden onchange="show(this)"><button onclick="two.click()">Attach</button>""")
    assert '[value="a.txt"]' in await user.act("upload", "File", values=["a.txt"])
    await user.do("upload", "Attach", text="a.txt")
    await user.do("wait", text="twohello")


async def test_downloads_are_handed_to_the_host(user):
    attachment = Response("1,2", "text/csv", headers={"Content-Disposition": "attachment; filename=r.csv"})
    await user.open("<a href=/r>Report</a>", {"/r": attachment, "/n.txt": Response("note", "text/plain")})
    assert "Saved r.csv" in (await user.do("download", "Report")).text
    assert "Saved r.csv" in (await user.do("navigate", url="/r")).text
    assert "Saved n.txt" in (await user.do("download", url="/n.txt")).text
    assert (user.host.folder / "r.csv").read_text() == "1,2"
    assert await user.driver.changes() == "Nothing changed."


async def test_screenshots_follow_the_viewport_and_can_mark_or_crop(user):
    await user.open('<button style="position:fixed;left:50px;top:50px;width:100px;height:40px">Go</button>')
    await user.do("resize", width=400, height=300)
    image = Image.open(io.BytesIO(await user.driver.screenshot(mark="e1")))
    red, green, _ = image.getpixel((100, 47))
    assert image.size == (400, 300)
    assert red > green + 80
    assert Image.open(io.BytesIO((await user.do("screenshot", "Go")).image)).size == (100, 40)
