"""Takes screenshots at one pixel to a CSS pixel. Secrets are masked in the image, out of the page's reach."""

import asyncio
import io
import textwrap
from contextlib import suppress

from PIL import Image, ImageDraw, ImageFilter

from browsergate.browser.actions import targets
from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.host import Rect
from browsergate.browser.actions.targets import FramePosition
from browsergate.browser.actions.waits import DocumentGone, Interrupted
from browsergate.browser.actions.worlds import World
from browsergate.errors import ActionFailed

_QUALITY = 75
MAX_HEIGHT = 8000
_MAX_FRAME_DEPTH = 4


async def capture(
    context: ActionContext, *, mark: Rect | None = None, crop: Rect | None = None, full_page: bool = False
) -> bytes:
    tab = context.tab
    size = tab.page.viewport
    width = size[0] if size else None
    if context.tabs.dialogs:
        return _dialog_image(context.tabs.describe_dialog(), size or (1280, 720))
    masks: list[Rect] | None = None
    view = None
    with suppress(Interrupted, DocumentGone):
        view = await (await context.top()).call("viewport")
        width = round(view["width"])
        masks = await _masks(context, await context.top(), FramePosition(), 0)
    if full_page and view:
        picture = await tab.run(tab.page.screenshot((view["width"], min(view["pageHeight"], MAX_HEIGHT))))
    else:
        # Not through `Tab.run`: this is the one call that a held navigation does not block.
        task = context.waits.spawn(tab.page.screenshot())
        if not await context.waits.until(task.done, context.limits.script, despite_hold=True):
            raise ActionFailed("The page drew nothing to capture. Take a snapshot, or reload.")
        picture = task.result()
    if masks is not None and view:
        try:
            if context.quoter.hidden:
                # Measured on both sides of the capture, in case the page moved meanwhile.
                masks += await _masks(context, await context.top(), FramePosition(), 0)
            shifts = [(-view["offsetLeft"], -view["offsetTop"]), *([(view["x"], view["y"])] if full_page else [])]
            masks = [Rect(box.x + x, box.y + y, box.width, box.height) for box in masks for x, y in shifts]
        except (Interrupted, DocumentGone):
            masks = None
    blur = masks is None and bool(context.quoter.secrets)
    return await asyncio.to_thread(_finish, picture, width, masks or [], blur, mark, crop)


async def _masks(context: ActionContext, world: World, placement: FramePosition, depth: int) -> list[Rect]:
    text = await world.call("allText") if context.quoter.hidden else ""
    found = await world.call("masks", [secret for secret in context.quoter.hidden if secret in text])
    boxes = [placement.box(*box) for box in found["boxes"]]
    for frame, box in found["frames"]:
        try:
            if depth < _MAX_FRAME_DEPTH:
                boxes += await _masks(context, *await targets.enter(world, frame, placement), depth + 1)
                continue
        except (DocumentGone, Interrupted, ActionFailed):
            pass
        if context.quoter.secrets:
            boxes.append(placement.box(*box))
    return boxes


def _finish(
    picture: bytes, width: int | None, masks: list[Rect], blur: bool, mark: Rect | None, crop: Rect | None
) -> bytes:
    """Scales, masks and crops. `blur` is for a page that may show a secret and cannot be asked where."""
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


def _dialog_image(text: str, size: tuple[int, int]) -> bytes:
    """Draws a dialog's text, since the browser captures neither a dialog nor the page behind it."""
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
