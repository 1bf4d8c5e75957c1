"""What a person types during a take-over is kept from the model."""

from browsergate.browser.actions import Action
from browsergate.policy.urls import Url
from tests.product import OPEN_LOOPBACK

FORM = """<form><input aria-label=Username autofocus><input id=word aria-label=Password type=password>
<button type=button onclick="word.outerHTML = `<input aria-label=Shown value='${word.value}'>`">Show</button>
<input aria-label=Number oninput="value = value.replace(/\\D/g, '').replace(/(....)(?=.)/g, '$1 '); echo.textContent = value">
<input aria-label=Check></form><p id=echo></p><p>Berth 737, in the admin block</p>"""


async def test_the_fields_final_values_are_masked_and_a_user_name_is_not(sessions, new_run, serve):
    site, run = serve({"/admin/": FORM}), new_run(OPEN_LOOPBACK, "browser_open")
    session = await sessions.open(run, Url.parse(f"{site.url}/admin/"))
    keys = ["admin", "<Tab", "tides-ebb", "<ArrowLeft", "<ArrowLeft", "<Backspace", "o", "<Tab", "<Enter", "<Tab"]
    async with session.takeover.by("carol", session.driver) as controls:
        for key in [*keys, "4111222233334444", "<Tab", "737"]:
            typed = Action(action="press", key=key[1:]) if key.startswith("<") else Action(action="type", text=key)
            await controls.perform(typed)
        assert await session.driver.page.evaluate("document.querySelector('[aria-label=Shown]').value") == "tides-obb"
    report = await session.act(run, [Action(action="snapshot"), Action(action="read")])
    seen = run.scope.redactor.scrub("\n".join(outcome.text for outcome in report.outcomes))
    assert not [secret for secret in ("tides-obb", "4111", "4444", 'value="737"') if secret in seen]
    assert f"{site.url}/admin/" in seen and "Berth 737, in the admin block" in seen
