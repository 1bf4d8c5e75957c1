"""The tools that a tab's documents offer through WebMCP, and calls to them."""

from dataclasses import dataclass
from typing import Any

from browsergate.browser.page.connection import CdpError, CdpSession, Json

_MAX_TOOLS = 50


@dataclass(frozen=True)
class PageTool:
    name: str
    description: str
    input_schema: Any
    frame_id: str
    # Older browsers give none.
    id: str | None


class ToolFailed(CdpError):
    """The page's tool threw, or was cancelled."""


class PageTools:
    def __init__(self, session: CdpSession) -> None:
        self.by_name: dict[str, PageTool] = {}
        self._session = session

    def follow(self) -> None:
        self._session.on("WebMCP.toolsAdded", self._on_added)
        self._session.on("WebMCP.toolsRemoved", self._on_removed)
        self._session.on("Page.frameNavigated", self._on_navigated)
        self._session.on("Page.frameDetached", lambda event: self._drop_frame(event["frameId"]))
        self._session.post("WebMCP.enable")

    async def call(self, tool: PageTool, given: Json) -> Any:
        """Returns the tool's output. Cancelling this cancels the invocation."""
        # By id where there is one, so that the page cannot swap the tool while a person decides.
        which = {"toolId": tool.id} if tool.id is not None else {"toolName": tool.name}
        with self._session.queued("WebMCP.toolResponded") as responses:
            started = await self._session.send("WebMCP.invokeTool", {"frameId": tool.frame_id, **which, "input": given})
            invocation = {"invocationId": started["invocationId"]}
            try:
                while (response := await responses.get())["invocationId"] != started["invocationId"]:
                    pass
            except BaseException:
                self._session.post("WebMCP.cancelInvocation", invocation)
                raise
        if response["status"] != "Completed":
            thrown = response.get("exception", {}).get("description", response["status"])
            raise ToolFailed(response.get("errorText") or thrown)
        return response.get("output")

    def _on_added(self, event: Json) -> None:
        for each in event["tools"]:
            if len(self.by_name) < _MAX_TOOLS:
                about = each.get("description", ""), each.get("inputSchema", {})
                self.by_name[each["name"]] = PageTool(each["name"], *about, each["frameId"], each.get("toolId"))

    def _on_removed(self, event: Json) -> None:
        for each in event["tools"]:
            self.by_name.pop(each["name"], None)

    def _on_navigated(self, event: Json) -> None:
        if "parentId" in event["frame"]:
            self._drop_frame(event["frame"]["id"])
        else:
            self.by_name.clear()

    def _drop_frame(self, frame_id: str) -> None:
        self.by_name = {name: tool for name, tool in self.by_name.items() if tool.frame_id != frame_id}
