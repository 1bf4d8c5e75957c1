"""Actions that choose what is shown: addresses, history, tabs, dialogs, the viewport, and waiting."""

import re
import time
from urllib.parse import urlsplit

from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.host import ActionStep, LoginPrompt
from browsergate.browser.actions.schema import Action
from browsergate.browser.actions.snapshot import texts_of
from browsergate.browser.actions.waits import Interrupted
from browsergate.browser.page import CdpError
from browsergate.errors import ActionFailed, InvalidInput

_POLL_SECONDS = 0.05


def checked_url(stage: ActionContext, given: str) -> str:
    url = given.strip()
    if url == "about:blank":
        return url
    if url.startswith("/") and not url.startswith("//") and stage.tab.url.startswith("http"):
        here = urlsplit(stage.tab.url)
        url = f"{here.scheme}://{here.netloc}{url}"
    elif not re.match(r"[a-z][a-z0-9+.-]*:(?!\d+(?:/|$))", url, re.IGNORECASE):
        url = f"https://{url.lstrip('/')}"
    stage.host.check_navigation(url)
    # Other schemes run script or read files without a request for anyone to judge.
    if not re.match(r"https?://", url, re.IGNORECASE):
        raise InvalidInput("Only http and https addresses can be opened. Give one of those.")
    return url


async def navigate(stage: ActionContext, action: Action) -> str | None:
    url = checked_url(stage, action.url or "")
    await stage.announce(ActionStep(action, f"navigate to {stage.quoter.url(url)}", href=url))
    return await go(stage, url)


async def go(stage: ActionContext, url: str) -> str | None:
    await stage.tabs.clear()
    tab, waits = stage.tab, stage.waits
    task = waits.spawn(tab.session.send("Page.navigate", {"url": url}))
    await waits.until(lambda: task.done() or tab.navigating, stage.limits.script)
    await tab.await_commit()
    if not await waits.until(task.done, stage.limits.script):
        raise Interrupted
    reply = task.result()
    if reply.get("isDownload"):
        await waits.until(lambda: stage.tabs.downloads, stage.limits.event)
        return None
    if (error := reply.get("errorText")) and error != "net::ERR_HTTP_RESPONSE_CODE_FAILURE":
        if error != "net::ERR_ABORTED":
            await stage.settle()
        raise ActionFailed(f"{stage.quoter.url(url)} could not be opened ({error}). Check the address, or try later.")
    await stage.settle(frames=1)
    status = await (await stage.top()).call("status")
    return f"navigate to {stage.quoter.url(url)}: the site answered {status}" if status >= 400 else None


async def travel(stage: ActionContext, action: Action) -> None:
    history = await stage.tab.command("Page.getNavigationHistory")
    index = history.get("currentIndex", 0) + (-1 if action.action == "back" else 1)
    entries = history.get("entries", [])
    if not 0 <= index < len(entries) or (index == 0 and entries[0]["url"] == "about:blank"):
        raise ActionFailed(f"There is no page to go {action.action} to. Use navigate.")
    url = entries[index]["url"]
    if url.startswith("http"):
        stage.host.check_navigation(url)
    await stage.announce(ActionStep(action, f"go {action.action} to {stage.quoter.url(url)}"))
    await _start(stage, "Page.navigateToHistoryEntry", {"entryId": entries[index]["id"]})


async def reload(stage: ActionContext, action: Action) -> None:
    await stage.announce(ActionStep(action, "reload"))
    if stage.tab.crashed:
        await go(stage, stage.tab.url)
    else:
        await _start(stage, "Page.reload", {})


async def _start(stage: ActionContext, method: str, params: dict[str, int]) -> None:
    await stage.tabs.clear()
    tab = stage.tab
    begun = tab.navigations
    stage.waits.spawn(tab.session.send(method, params))
    await stage.waits.until(lambda: tab.navigations != begun, stage.limits.actionable)
    await tab.await_commit()
    await stage.settle(frames=1)


async def tabs(stage: ActionContext, action: Action) -> str:
    op = action.op or ("new" if action.url else "list" if action.tab is None else "switch")
    if op == "new":
        url = checked_url(stage, action.url) if action.url else None
        await stage.announce(ActionStep(action, f"open a tab{f' at {stage.quoter.url(url)}' if url else ''}", href=url))
        await stage.tabs.new()
        if url:
            await go(stage, url)
    elif op == "list":
        await stage.announce(ActionStep(action, "list the tabs"))
    else:
        tab = stage.tabs.numbered(action.tab)
        await stage.announce(ActionStep(action, f"{'close' if op == 'close' else 'switch to'} tab {tab.number}"))
        if op == "close":
            await stage.tabs.close(tab)
        else:
            stage.tabs.switch(tab)
    await stage.tabs.refresh_titles()
    return "\n".join(stage.tabs.listing())


async def dialog(stage: ActionContext, action: Action) -> None:
    if not stage.tabs.dialogs and (prompt := stage.host.login_prompt):
        return await _log_in(stage, action, prompt)
    if not stage.tabs.dialogs:
        raise ActionFailed("No dialog is open. One that the page draws itself has buttons to click in the snapshot.")
    shown, op = stage.tabs.dialogs[0], action.op or "accept"
    name = stage.quoter.line(shown.message, 300)
    await stage.announce(ActionStep(action, f"{op} {stage.tabs.describe_dialog()}", "dialog", name))
    # A dialog does not say which frame opened it, so no secret can be meant for it.
    text = action.text and await stage.host.resolve_text(action.text, "about:blank")
    if text != action.text:
        raise ActionFailed("A secret cannot be typed into a dialog. Ask a person to sign in with a profile.")
    if stage.tabs.dialogs:
        await stage.tabs.answer(accept=op == "accept", text=text)
    await stage.settle(frames=1)
    return None


async def _log_in(stage: ActionContext, action: Action, prompt: LoginPrompt) -> None:
    if action.op == "dismiss":
        return await stage.announce(ActionStep(action, f"dismiss the login prompt of {prompt.origin}"))
    if len(action.values or ()) != 2:
        raise InvalidInput('a login prompt takes `values`: the user name and the password, as "{{secret:NAME}}".')
    await stage.announce(ActionStep(action, f"log in to {prompt.origin}", frame_url=stage.tab.url))
    user, password = [await stage.host.resolve_text(each, f"{prompt.origin}/") for each in action.choices]
    stage.quoter.learn("", password)
    stage.notes.typed_password = True
    stage.host.set_login(prompt.origin, user, password)
    await _start(stage, "Page.reload", {})
    if (again := stage.host.login_prompt) and again.origin == prompt.origin:
        raise ActionFailed(f"{prompt.origin} did not accept that user name and password.")
    return None


async def resize(stage: ActionContext, action: Action) -> None:
    await stage.announce(ActionStep(action, f"resize to {action.width}x{action.height}"))
    await stage.tab.run(stage.tab.page.set_viewport(action.width or 0, action.height or 0))
    await stage.settle(frames=2)


async def wait(stage: ActionContext, action: Action) -> None:
    tabs, waits = stage.tabs, stage.waits
    if action.text is None:
        await stage.announce(ActionStep(action, f"wait {action.seconds:g} s"))
        await waits.until(lambda: tabs.dialogs or tabs.storm, action.seconds or 0)
        await stage.settle()
        return
    quoted = stage.quoter.quote(" ".join(action.text.split()))
    await stage.announce(ActionStep(action, f"wait for {quoted}{' to go' if action.gone else ''}"))
    seconds = stage.limits.event if action.seconds is None else action.seconds
    deadline = time.monotonic() + seconds
    while True:
        started = time.monotonic()
        try:
            # Judged on the snapshot, so that neither hidden text nor a secret can be probed for.
            shown = " ".join(texts_of(await stage.lines()))
            if (texts_of([quoted])[0].lower() in shown.lower()) != action.gone:
                return
            if waits.held.is_set():
                raise Interrupted
        except (Interrupted, CdpError):
            stage.step = ActionStep(action, f"wait for {quoted}: cut short")
            raise
        if time.monotonic() >= deadline:
            state = "was still there" if action.gone else "did not appear"
            raise ActionFailed(f"{quoted} {state} in {seconds:g} s. Take a snapshot to see what the page shows.")
        await waits.until(lambda: tabs.dialogs, max(_POLL_SECONDS, 2 * (time.monotonic() - started)))
