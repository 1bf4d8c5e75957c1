"""Serves the pages of the manual as MCP resources."""

from pathlib import Path

import mcp_types as types
from mcp.shared.exceptions import MCPError

from browsergate.server.elicitation import Context

_MARKDOWN = "text/markdown"


def _pages() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # A wheel carries the docs inside the package; a checkout has them at its root.
    folder = package / "docs" if (package / "docs").is_dir() else package.parents[1] / "docs"
    return {f"browsergate:///{path.stem}": path for path in sorted(folder.glob("*.md"))}


async def list_resources(_context: Context, _params: types.PaginatedRequestParams | None) -> types.ListResourcesResult:
    resources = []
    for uri, path in _pages().items():
        heading = path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
        resources.append(types.Resource(uri=uri, name=path.stem, description=heading, mime_type=_MARKDOWN))
    return types.ListResourcesResult(resources=resources)


async def list_templates(
    _context: Context, _params: types.PaginatedRequestParams | None
) -> types.ListResourceTemplatesResult:
    """Returns no templates. Clients ask every server that has resources."""
    return types.ListResourceTemplatesResult(resource_templates=[])


async def read_resource(_context: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    path = _pages().get(params.uri)
    if path is None:
        raise MCPError(types.INVALID_PARAMS, "Resource not found", {"uri": params.uri})
    text = path.read_text(encoding="utf-8")
    return types.ReadResourceResult(
        contents=[types.TextResourceContents(uri=params.uri, text=text, mime_type=_MARKDOWN)]
    )
