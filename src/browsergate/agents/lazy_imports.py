"""Imports the modules that need the model SDKs, which are optional and take seconds to load."""

import asyncio
from importlib import import_module
from types import ModuleType

from browsergate.errors import InvalidInput


async def load(module: str) -> ModuleType:
    """Imports a module of this package in a thread, so that other callers are not held up."""
    try:
        return await asyncio.to_thread(import_module, f"browsergate.agents.{module}")
    except ImportError as error:
        raise InvalidInput(
            f"models need a package that is not installed ({error.name or 'a model SDK'}). "
            "Run: pip install 'browsergate[agents]'. To drive the browser yourself, use browser_open."
        ) from None
