"""The upload and download actions. The host resolves file names and stores the files."""

from browsergate.browser.actions import navigation, pointer, targets
from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.host import ActionStep
from browsergate.browser.actions.schema import Action
from browsergate.browser.actions.waits import Interrupted
from browsergate.errors import ActionFailed


async def upload(context: ActionContext, action: Action) -> None:
    tabs = context.tabs
    verb = f"upload {', '.join(context.quoter.quote(name, 80) for name in action.choices)}"
    if not action.ref:
        if not tabs.chooser:
            raise ActionFailed("No file picker is open. Give the `ref` of the file input, or of the button for it.")
        await context.announce(ActionStep(action, verb, frame_url=context.tab.url))
    else:
        target = await targets.by_ref(context, action.ref, enabled=True)
        tabs.chooser = None
        if target.field == "file":
            await context.announce(target.step(action, f"{verb} to"))
            await target.world.call("openPicker", target.element, gesture=True)
        else:
            await pointer.press_on(context, action, await targets.by_ref(context, action.ref, "press"), f"{verb} to")
        await context.waits.until(lambda: tabs.chooser, 2 * context.limits.actionable, despite_hold=True)
    chooser, tabs.chooser = tabs.chooser, None
    if not chooser:
        raise ActionFailed(f"{action.ref} opened no file picker. Give the ref of the file input or its button.")
    if len(action.choices) > 1 and not chooser.multiple:
        raise ActionFailed("This input takes one file. Give one.")
    paths = [await context.host.upload_path(name) for name in action.choices]
    await context.tab.run(chooser.set_files(paths))
    await context.settle(frames=1)


async def download(context: ActionContext, action: Action) -> None:
    if action.ref:
        await pointer.press_on(
            context, action, await targets.by_ref(context, action.ref, "press", enabled=True), "download"
        )
    else:
        url = navigation.checked_url(context, action.url or "")
        await context.announce(ActionStep(action, f"download {context.quoter.url(url)}", href=url))
        # A link can save what the browser would rather show, but only from the page's own origin.
        if not await (await context.top()).call("download", url, gesture=True):
            await navigation.go(context, url)
    if await context.waits.until(lambda: context.tabs.downloads or context.tabs.dialogs, context.limits.event):
        return
    if context.waits.held.is_set():
        raise Interrupted
    raise ActionFailed("No download began. If the browser showed the file instead, use download with its `url`.")
