"""Uploads and downloads. The host says which files, and where."""

from browsergate.browser.actions import navigation, pointer, targets
from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.host import ActionStep
from browsergate.browser.actions.schema import Action
from browsergate.browser.actions.waits import Interrupted
from browsergate.errors import ActionFailed


async def upload(stage: ActionContext, action: Action) -> None:
    tabs = stage.tabs
    verb = f"upload {', '.join(stage.quoter.quote(name, 80) for name in action.choices)}"
    if not action.ref:
        if not tabs.chooser:
            raise ActionFailed("No file picker is open. Give the `ref` of the file input, or of the button for it.")
        await stage.announce(ActionStep(action, verb, frame_url=stage.tab.url))
    else:
        target = await targets.by_ref(stage, action.ref, enabled=True)
        tabs.chooser = None
        if target.field == "file":
            await stage.announce(target.step(action, f"{verb} to"))
            await target.world.call("openPicker", target.element, gesture=True)
        else:
            await pointer.press_on(stage, action, await targets.by_ref(stage, action.ref, "press"), f"{verb} to")
        await stage.waits.until(lambda: tabs.chooser, 2 * stage.limits.actionable, despite_hold=True)
    chooser, tabs.chooser = tabs.chooser, None
    if not chooser:
        raise ActionFailed(f"{action.ref} opened no file picker. Give the ref of the file input or its button.")
    if len(action.choices) > 1 and not chooser.multiple:
        raise ActionFailed("This input takes one file. Give one.")
    paths = [await stage.host.upload_path(name) for name in action.choices]
    await stage.tab.run(chooser.set_files(paths))
    await stage.settle(frames=1)


async def download(stage: ActionContext, action: Action) -> None:
    if action.ref:
        await pointer.press_on(
            stage, action, await targets.by_ref(stage, action.ref, "press", enabled=True), "download"
        )
    else:
        url = navigation.checked_url(stage, action.url or "")
        await stage.announce(ActionStep(action, f"download {stage.quoter.url(url)}", href=url))
        # A link can save what the browser would rather show, but only from the page's own origin.
        if not await (await stage.top()).call("download", url, gesture=True):
            await navigation.go(stage, url)
    if await stage.waits.until(lambda: stage.tabs.downloads or stage.tabs.dialogs, stage.limits.event):
        return
    if stage.waits.held.is_set():
        raise Interrupted
    raise ActionFailed("No download began. If the browser showed the file instead, use download with its `url`.")
