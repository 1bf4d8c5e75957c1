"""Drives the tabs of one browser context."""

from playwright.async_api import BrowserContext, Page

from browsergate.browser.driver.actions import Action
from browsergate.browser.driver.host import Box, Host, Outcome


class Driver:
    def __init__(self, context: BrowserContext, host: Host) -> None:
        raise NotImplementedError

    @property
    def page(self) -> Page:
        raise NotImplementedError

    @property
    def url(self) -> str:
        raise NotImplementedError

    async def start(self) -> None:
        """Takes over the context's first page, or opens one."""

    async def perform(self, action: Action) -> Outcome:
        """Runs one action and waits for what it set off."""
        raise NotImplementedError

    async def settle(self) -> None:
        """Waits for what the last action set off. `perform` does so itself; call it again once a hold has ended."""

    async def snapshot(self) -> str:
        raise NotImplementedError

    async def changes(self) -> str:
        raise NotImplementedError

    async def screenshot(self, mark: str | Box | None = None) -> bytes:
        raise NotImplementedError

    async def close(self) -> None:
        """Ends the driver's own tasks. The context stays its owner's to close."""
