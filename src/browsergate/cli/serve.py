"""browsergate serve"""

import asyncio
import sys

from browsergate.cli.shell import remark, start_logging
from browsergate.policy.files import PolicyFiles


def serve() -> None:
    """Speak MCP on standard input and output."""
    from browsergate.server.stdio import serve_stdio

    start_logging()
    if sys.stdin.isatty():
        remark("Waiting for an MCP client on standard input. For the commands: browsergate --help")
    asyncio.run(serve_stdio(PolicyFiles()))
