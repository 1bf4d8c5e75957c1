"""Screenshots, one pixel to a CSS pixel. Masks are painted on the picture, where no page can remove them."""

import asyncio
import io
import textwrap
from contextlib import suppress

from PIL import Image, ImageDraw, ImageFilter

from browsergate.browser.actions import targets
from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.host import Rect
from browsergate.browser.actions.isolated_worlds import World
from browsergate.browser.actions.targets import FramePosition
from browsergate.browser.actions.waits import DocumentGone, Interrupted
from browsergate.errors import ActionFailed

_QUALITY = 75
_TALLEST = 8000
_FRAME_DEPTH = 4


async def capture(
    stage: ActionContext, *, mark: Rect | None = None, crop: Rect | None = None, full_page: bool = False
) -> bytes:
    tab = stage.tab
    size = tab.page.viewport
    width = size[0] if size else None
    if stage.tabs.dialogs:
        return _notice(stage.tabs.describe_dialog(), size or (1280, 720))
    masks: list[Rect] | None = None
    view = None
    with suppress(Interrupted, DocumentGone):
        view = await (await stage.top()).call("viewport")
        width = round(view["width"])
        masks = await _masks(stage, await stage.top(), FramePosition(), 0)
    if full_page and view:
        picture = await tab.run(tab.page.screenshot((view["width"], min(view["pageHeight"], _TALLEST))))
    else:
        # Not through `Tab.run`: this is the one call that a held navigation does not block.
        task = stage.waits.spawn(tab.page.screenshot())
        if not await stage.waits.until(task.done, stage.limits.script, despite_hold=True):
            raise ActionFailed("The page drew nothing to capture. Take a snapshot, or reload.")
        picture = task.result()
    if masks is not None and view:
        try:
            if stage.quoter.hidden:
                # Measured on both sides of the capture, in case the page moved meanwhile.
                masks += await _masks(stage, await stage.top(), FramePosition(), 0)
            shifts = [(-view["offsetLeft"], -view["offsetTop"]), *([(view["x"], view["y"])] if full_page else [])]
            masks = [Rect(box.x + x, box.y + y, box.width, box.height) for box in masks for x, y in shifts]
        except (Interrupted, DocumentGone):
            masks = None
    blur = masks is None and bool(stage.quoter.secrets)
    return await asyncio.to_thread(_finish, picture, width, masks or [], blur, mark, crop)


async def _masks(stage: ActionContext, world: World, placement: FramePosition, depth: int) -> list[Rect]:
    text = await world.call("allText") if stage.quoter.hidden else ""
    found = await world.call("masks", [secret for secret in stage.quoter.hidden if secret in text])
    boxes = [placement.box(*box) for box in found["boxes"]]
    for frame, box in found["frames"]:
        try:
            if depth < _FRAME_DEPTH:
                boxes += await _masks(stage, *await targets.enter(world, frame, placement), depth + 1)
                continue
        except (DocumentGone, Interrupted, ActionFailed):
            pass
        if stage.quoter.secrets:
            boxes.append(placement.box(*box))
    return boxes


def _finish(
    picture: bytes, width: int | None, masks: list[Rect], blur: bool, mark: Rect | None, crop: Rect | None
) -> bytes:
    """`blur` is for a page that may show a secret and cannot be asked where."""
    image: Image.Image = Image.open(io.BytesIO(picture))
    if width and image.width != width:
        image = image.resize((width, max(1, round(image.height * width / image.width))))
    elif not (masks or blur or mark or crop):
        return picture
    if blur:
        image = image.reduce(16).resize(image.size).filter(ImageFilter.BoxBlur(4))
    pen = ImageDraw.Draw(image)
    for box in masks:
        pen.rectangle(_corners(box, 2), fill="black")
    if mark:
        pen.rectangle(_corners(mark, 4), outline="red", width=3)
    if crop:
        left, top, right, bottom = _corners(crop, 0)
        left, top = min(max(left, 0), image.width - 1), min(max(top, 0), image.height - 1)
        image = image.crop((left, top, max(min(right, image.width), left + 1), max(min(bottom, image.height), top + 1)))
    return _jpeg(image)


def _notice(text: str, size: tuple[int, int]) -> bytes:
    """A page draws nothing while a dialog is open, and the dialog is not part of the page."""
    image = Image.new("RGB", size, "white")
    lines = [*textwrap.wrap(text, max(20, size[0] // 14)), "", "Press Enter to accept it, or Escape to dismiss it."]
    ImageDraw.Draw(image).multiline_text((24, 24), "\n".join(lines), fill="black", font_size=22)
    return _jpeg(image)


def _corners(box: Rect, margin: int) -> tuple[float, float, float, float]:
    return box.x - margin, box.y - margin, box.x + box.width + margin, box.y + box.height + margin


def _jpeg(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=_QUALITY)
    return buffer.getvalue()
