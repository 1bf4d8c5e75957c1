"""Actions that choose what is shown: addresses, history, tabs, dialogs, the viewport, and waiting."""

import re
import time
from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import urlsplit

from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.host import ActionStep, LoginPrompt
from browsergate.browser.actions.schema import Action
from browsergate.browser.actions.snapshot import texts_of
from browsergate.browser.actions.waits import Interrupted
from browsergate.browser.page import DOWNLOADED, BrowserPage, CdpError
from browsergate.errors import ActionFailed, InvalidInput
from browsergate.policy.addresses import with_scheme

_POLL_SECONDS = 0.05


def checked_url(context: ActionContext, given: str) -> str:
    url = given.strip()
    if url == "about:blank":
        return url
    if url.startswith("/") and not url.startswith("//") and context.tab.url.startswith("http"):
        here = urlsplit(context.tab.url)
        url = f"{here.scheme}://{here.netloc}{url}"
    elif not re.match(r"[a-z][a-z0-9+.-]*:(?!\d+(?:/|$))", url, re.IGNORECASE):
        url = with_scheme(url.lstrip("/"))
    context.host.check_navigation(url)
    # Other schemes run script or read files without a request for anyone to judge.
    if not re.match(r"https?://", url, re.IGNORECASE):
        raise InvalidInput("Only http and https addresses can be opened. Give one of those.")
    return url


async def navigate(context: ActionContext, action: Action) -> str | None:
    url = checked_url(context, action.url or "")
    await context.announce(ActionStep(action, f"navigate to {context.quoter.url(url)}", href=url))
    return await go(context, url)


async def go(context: ActionContext, url: str) -> str | None:
    await context.tabs.clear()
    tab, waits = context.tab, context.waits
    task = waits.spawn(tab.page.navigate(url))
    await waits.until(lambda: task.done() or tab.navigating, context.limits.script)
    await tab.await_commit()
    if not await waits.until(task.done, context.limits.script):
        raise Interrupted
    if (error := task.result()) == DOWNLOADED:
        await waits.until(lambda: context.tabs.downloads, context.limits.event)
        return None
    if error and error != "net::ERR_HTTP_RESPONSE_CODE_FAILURE":
        if error != "net::ERR_ABORTED":
            await context.settle()
        raise ActionFailed(f"{context.quoter.url(url)} could not be opened ({error}). Check the address, or try later.")
    await context.settle(frames=1)
    status = await (await context.top()).call("status")
    return f"navigate to {context.quoter.url(url)}: the site answered {status}" if status >= 400 else None


async def back_or_forward(context: ActionContext, action: Action) -> None:
    page = context.tab.page
    if not (entry := await context.tab.ask_browser(page.history_entry(-1 if action.action == "back" else 1))):
        raise ActionFailed(f"There is no page to go {action.action} to. Use navigate.")
    url = entry.url
    if url.startswith("http"):
        context.host.check_navigation(url)
    await context.announce(ActionStep(action, f"go {action.action} to {context.quoter.url(url)}"))
    await _start(context, lambda page: page.go_to(entry))


async def reload(context: ActionContext, action: Action) -> None:
    await context.announce(ActionStep(action, "reload"))
    if context.tab.crashed:
        await go(context, context.tab.url)
    else:
        await _start(context, BrowserPage.reload)


async def _start(context: ActionContext, navigation: Callable[[BrowserPage], Coroutine[Any, Any, None]]) -> None:
    await context.tabs.clear()
    tab = context.tab
    begun = tab.navigations
    context.waits.spawn(navigation(tab.page))
    await context.waits.until(lambda: tab.navigations != begun, context.limits.actionable)
    await tab.await_commit()
    await context.settle(frames=1)


async def tabs(context: ActionContext, action: Action) -> str:
    op = action.op or ("new" if action.url else "list" if action.tab is None else "switch")
    if op == "new":
        url = checked_url(context, action.url) if action.url else None
        await context.announce(
            ActionStep(action, f"open a tab{f' at {context.quoter.url(url)}' if url else ''}", href=url)
        )
        await context.tabs.new()
        if url:
            await go(context, url)
    elif op == "list":
        await context.announce(ActionStep(action, "list the tabs"))
    else:
        tab = context.tabs.numbered(action.tab)
        await context.announce(ActionStep(action, f"{'close' if op == 'close' else 'switch to'} tab {tab.number}"))
        if op == "close":
            await context.tabs.close(tab)
        else:
            context.tabs.switch(tab)
    await context.tabs.refresh_titles()
    return "\n".join(context.tabs.listing())


async def dialog(context: ActionContext, action: Action) -> None:
    if not context.tabs.dialogs and (prompt := context.host.login_prompt):
        return await _log_in(context, action, prompt)
    if not context.tabs.dialogs:
        raise ActionFailed("No dialog is open. One that the page draws itself has buttons to click in the snapshot.")
    shown, op = context.tabs.dialogs[0], action.op or "accept"
    name = context.quoter.line(shown.message, 300)
    await context.announce(ActionStep(action, f"{op} {context.tabs.describe_dialog()}", "dialog", name))
    # A dialog does not say which frame opened it, so no secret can be meant for it.
    text = action.text and await context.host.resolve_text(action.text, "about:blank")
    if text != action.text:
        raise ActionFailed("A secret cannot be typed into a dialog. Ask a person to sign in with a profile.")
    if context.tabs.dialogs:
        await context.tabs.answer(accept=op == "accept", text=text)
    await context.settle(frames=1)
    return None


async def _log_in(context: ActionContext, action: Action, prompt: LoginPrompt) -> None:
    if action.op == "dismiss":
        return await context.announce(ActionStep(action, f"dismiss the login prompt of {prompt.origin}"))
    if len(action.values or ()) != 2:
        raise InvalidInput('a login prompt takes `values`: the user name and the password, as "{{secret:NAME}}".')
    await context.announce(ActionStep(action, f"log in to {prompt.origin}", frame_url=context.tab.url))
    user, password = [await context.host.resolve_text(each, f"{prompt.origin}/") for each in action.choices]
    context.quoter.learn("", password)
    context.notes.typed_password = True
    context.host.set_login(prompt.origin, user, password)
    await _start(context, BrowserPage.reload)
    if (again := context.host.login_prompt) and again.origin == prompt.origin:
        raise ActionFailed(f"{prompt.origin} did not accept that user name and password.")
    return None


async def resize(context: ActionContext, action: Action) -> None:
    await context.announce(ActionStep(action, f"resize to {action.width}x{action.height}"))
    await context.tab.run(context.tab.page.set_viewport(action.width or 0, action.height or 0))
    await context.settle(frames=2)


async def wait(context: ActionContext, action: Action) -> None:
    tabs, waits = context.tabs, context.waits
    if action.text is None:
        await context.announce(ActionStep(action, f"wait {action.seconds:g} s"))
        await waits.until(lambda: tabs.dialogs or tabs.overflow_error, action.seconds or 0)
        await context.settle()
        return
    quoted = context.quoter.quote(" ".join(action.text.split()))
    await context.announce(ActionStep(action, f"wait for {quoted}{' to go' if action.gone else ''}"))
    seconds = context.limits.event if action.seconds is None else action.seconds
    deadline = time.monotonic() + seconds
    while True:
        started = time.monotonic()
        try:
            # Judged on the snapshot, so that neither hidden text nor a secret can be probed for.
            shown = " ".join(texts_of(await context.lines()))
            if (texts_of([quoted])[0].lower() in shown.lower()) != action.gone:
                return
            if waits.held.is_set():
                raise Interrupted
        except (Interrupted, CdpError):
            context.step = ActionStep(action, f"wait for {quoted}: cut short")
            raise
        if time.monotonic() >= deadline:
            state = "was still there" if action.gone else "did not appear"
            raise ActionFailed(f"{quoted} {state} in {seconds:g} s. Take a snapshot to see what the page shows.")
        await waits.until(lambda: tabs.dialogs, max(_POLL_SECONDS, 2 * (time.monotonic() - started)))
