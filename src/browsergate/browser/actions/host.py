"""The interface through which the driver consults its session, and the values that they exchange."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from browsergate.browser.actions.element_description import DescribedTarget
from browsergate.browser.actions.schema import Action

if TYPE_CHECKING:
    from browsergate.browser.page import BrowserPage, Download


@dataclass(frozen=True)
class Rect:
    """A rectangle in CSS pixels, measured from the top left of the viewport."""

    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class ActionStep:
    """An action about to run. The target is the control that a click lands on, or that a key goes to.

    `description` never holds typed text. `href` is where the control leads: a link's address, or the
    action of the GET form that it submits.
    """

    action: Action
    description: str
    role: str = ""
    name: str = ""
    href: str | None = None
    box: Rect | None = None
    frame_url: str = ""
    # The control is a link that downloads what it leads to.
    saves: bool = False


@dataclass(frozen=True)
class ActionOutcome:
    """The result of an action, apart from the page's changes. `image` is a JPEG."""

    text: str
    image: bytes | None = None
    # A held request ended it before it was over.
    cut_short: bool = False
    # The rest is for the session's recording: the element that the action went to, and where a drag ended.
    target: DescribedTarget | None = None
    to: DescribedTarget | None = None
    typed_password: bool = False
    # The values of the options that it selected.
    chosen: tuple[str, ...] = ()


@dataclass(frozen=True)
class EmbeddedPdf:
    """A PDF that the page shows in the browser's viewer. `problem` says why there is no body."""

    url: str
    body: bytes
    problem: str | None


@dataclass(frozen=True)
class LoginPrompt:
    """A site has asked for a user name and password by HTTP authentication."""

    origin: str
    scheme: str
    realm: str
    # It had been given a login, and did not accept it.
    refused: bool


class ActionHost(ABC):
    def __init__(self) -> None:
        self.navigation_held = asyncio.Event()
        """Set while a request waits for a person. Every wait of the driver ends when it is set."""

    @abstractmethod
    def check_navigation(self, url: str) -> None:
        """Raises if the model may not open `url`."""

    @abstractmethod
    async def resolve_text(self, text: str, frame_url: str) -> str:
        """Fills in secret placeholders for the frame that receives the keys, or raises."""

    @abstractmethod
    async def before(self, step: ActionStep) -> None:
        """Called once before each action. May raise, or wait for a person."""

    @abstractmethod
    async def upload_path(self, name: str) -> Path:
        """Returns the path of the caller's file with this name."""

    @abstractmethod
    async def save_download(self, download: Download) -> str:
        """Keeps or cancels a download, and returns a line for the reply."""

    @abstractmethod
    async def read(self, page: BrowserPage, action: Action, pdfs: Sequence[EmbeddedPdf]) -> str:
        """Performs `read` and `extract`."""

    @property
    def login_prompt(self) -> LoginPrompt | None:
        """The HTTP authentication challenge that the last action met, if it met one."""
        return None

    def set_login(self, origin: str, user: str, password: str) -> None:
        """Answers that origin's challenges with this login from now on."""
        raise NotImplementedError
