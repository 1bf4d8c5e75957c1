"""A reply in MCP's terms."""

import mcp_types as types

from browsergate.runs.blocks import Block
from browsergate.runs.reply import Reply


def tool_result(reply: Reply) -> types.CallToolResult:
    """No `structuredContent`: some clients drop the text when it is there."""
    content = [_content(block) for block in reply.blocks]
    if reply.error:
        content.insert(0, types.TextContent(text=reply.error))
    if reply.notes:
        content.append(types.TextContent(text="\n".join(reply.notes)))
    return types.CallToolResult(content=content, is_error=reply.error is not None, _meta={"browsergate": reply.meta})


def _content(block: Block) -> types.ContentBlock:
    if block.is_picture:
        return types.ImageContent(data=block.text, mime_type=f"image/{block.kind}")
    if block.kind == "link":
        return types.EmbeddedResource(resource=types.TextResourceContents(uri=block.text, text=block.text))
    return types.TextContent(text=block.text)
