import asyncio

import pytest

from browsergate.browser.actions import ActionLimits
from browsergate.errors import ActionFailed
from tests.browser.model import eventually
from tests.site import Response


@pytest.fixture
def limits():
    return ActionLimits(tabs=2, dialogs=3)


async def test_an_endless_script_is_stopped_and_the_page_stays_usable(user):
    await user.open('<button onclick="for (;;);">Spin</button>')
    with user.limited(script=0.5), pytest.raises(ActionFailed, match="ran without end"):
        await user.do("click", "Spin")
    assert 'button "Spin"' in await user.look()


async def test_endless_dialogs_end_in_an_error(user):
    await user.open('<button onclick="for (;;) alert(1)">Nag</button>')
    await user.do("click", "Nag")
    with pytest.raises(ActionFailed, match="one dialog after another"):
        for _ in range(5):
            await user.do("dialog", op="accept")
    assert "is open" not in await user.look()


async def test_navigating_escapes_endless_dialogs(user):
    await user.open('<button onclick="for (;;) alert(1)">Nag</button>', {"/calm": "Calm"})
    await user.do("click", "Nag")
    assert '"Calm"' in await user.act("navigate", url="/calm")


async def test_pop_ups_past_the_limit_are_closed_and_end_in_an_error(user):
    await user.open('<button onclick="window.open()">More</button>')
    await user.do("click", "More")
    await user.do("tabs", op="switch", tab=1)
    with pytest.raises(ActionFailed, match="more than 2 tabs"):
        await user.do("click", "More")
    assert len((await user.do("tabs")).text.splitlines()) == 2


async def test_a_site_that_never_answers_ends_in_an_error(user):
    await user.open("<a href=/never>Go</a>", {"/never": Response(delay=60)})
    with user.limited(navigation=0.3), pytest.raises(ActionFailed, match="did not answer"):
        await user.do("click", "Go")
    assert 'link "Go"' in await user.look()


async def test_a_page_that_never_rests_still_answers(user):
    await user.open(
        """<button onclick="fetch('/never'); setInterval(() => p.innerText = Date.now())">Go</button><p id=p>""",
        {"/never": Response(delay=60)},
    )
    with user.limited(requests=0.2):
        assert "still waiting for the site" in (await user.do("click", "Go")).text


async def test_a_busy_script_is_not_stopped_because_a_hold_came_and_went(user):
    work = "const x = new XMLHttpRequest(); x.open('GET', '/work', false); x.send(); this.append(' done')"
    await user.open(f'<button onclick="{work}">Work</button>', {"/work": Response(delay=1)})
    clicking = asyncio.create_task(user.do("click", "Work"))
    await eventually(lambda: "/work" in user.site.paths)
    user.host.navigation_held.set()
    await asyncio.sleep(0.05)
    user.host.navigation_held.clear()
    await clicking
    await user.act("wait", text="Work done")
