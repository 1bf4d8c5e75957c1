"""A refusal at the level of HTTP."""

from collections.abc import Mapping

from starlette.responses import JSONResponse


def problem(status: int, error: str, description: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    """In the shape of an OAuth error, which is the one that MCP clients show."""
    return JSONResponse({"error": error, "error_description": description}, status, headers)
