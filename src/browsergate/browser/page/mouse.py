"""A mouse that remembers its buttons, and turns its moves into drag events when the page starts an HTML drag."""

from collections.abc import Iterable

from browsergate.browser.page.connection import CdpSession, Json
from browsergate.browser.page.keyboard import MODIFIER_BITS, Keyboard

_BUTTON_BITS = {"left": 1, "right": 2, "middle": 4}


class Mouse:
    def __init__(self, session: CdpSession, keyboard: Keyboard) -> None:
        self._session, self._keyboard = session, keyboard
        self._x = self._y = 0.0
        self._held: list[str] = []
        # What the page has begun to drag, and whether it has been told that the drag is over it.
        self._dragged: Json | None = None
        self._entered = False
        session.on("Input.dragIntercepted", self._on_drag)

    async def move(self, x: float, y: float, *, steps: int = 1) -> None:
        from_x, from_y = self._x, self._y
        for step in range(1, steps + 1):
            self._x, self._y = from_x + (x - from_x) * step / steps, from_y + (y - from_y) * step / steps
            if not self._dragged:
                await self._dispatch("mouseMoved", self._held[-1] if self._held else "none")
                if "left" in self._held:
                    # Word of a drag comes by another way than the reply to the move, and this call follows it.
                    await self._session.send("Page.getLayoutMetrics")
            if self._dragged:
                await self._drag("dragOver")

    async def click(self, x: float, y: float, button: str, count: int, modifiers: Iterable[str]) -> None:
        events: list[Json] = []
        for number in range(1, count + 1):
            press = {"button": button, "clickCount": number}
            events.append({"type": "mousePressed", "buttons": _BUTTON_BITS[button], "force": 0.5, **press})
            events.append({"type": "mouseReleased", "buttons": 0, **press})
        await self._move_and_send(x, y, modifiers, events)

    async def wheel(self, x: float, y: float, across: float, down: float, modifiers: Iterable[str]) -> None:
        await self._move_and_send(x, y, modifiers, [{"type": "mouseWheel", "deltaX": across, "deltaY": down}])

    async def down(self, button: str = "left") -> None:
        if button == "left":
            # Otherwise the system would run the drag, and follow the real pointer.
            self._session.post("Input.setInterceptDrags", {"enabled": True})
        self._held = [*(each for each in self._held if each != button), button]
        await self._dispatch("mousePressed", button, clickCount=1)

    async def up(self, button: str = "left") -> None:
        self._held = [each for each in self._held if each != button]
        try:
            await (self._drag("drop") if self._dragged else self._dispatch("mouseReleased", button, clickCount=1))
        finally:
            self._dragged, self._entered = None, False
            self._session.post("Input.setInterceptDrags", {"enabled": False})

    async def _move_and_send(self, x: float, y: float, modifiers: Iterable[str], events: list[Json]) -> None:
        """Sends them together. A move alone waits for the next frame, but a press behind it flushes it."""
        self._x, self._y = x, y
        place = {"x": x, "y": y, "modifiers": sum(MODIFIER_BITS[name] for name in set(modifiers))}
        events = [{"type": "mouseMoved"}, *events]
        await self._session.send_all(*(("Input.dispatchMouseEvent", event | place) for event in events))

    async def _dispatch(self, kind: str, button: str, **more: int) -> None:
        buttons = sum(_BUTTON_BITS[each] for each in self._held)
        event = {"type": kind, "button": button, "buttons": buttons, "force": 0.5 if buttons else 0, **more}
        await self._session.send("Input.dispatchMouseEvent", event | self._position())

    async def _drag(self, kind: str) -> None:
        for each in (kind,) if self._entered else ("dragEnter", kind):
            self._entered = True
            await self._session.send(
                "Input.dispatchDragEvent", {"type": each, "data": self._dragged} | self._position()
            )

    def _position(self) -> Json:
        return {"x": self._x, "y": self._y, "modifiers": self._keyboard.modifiers}

    def _on_drag(self, event: Json) -> None:
        self._dragged = event["data"]
