"""Speeds up the large imports with which a command or the server starts."""

import gc
from importlib import import_module
from types import ModuleType


def import_quickly(name: str) -> ModuleType:
    """Imports a module without garbage collection, which would find nothing, and without building pydantic models.

    Each model is built on its first use instead. The MCP SDK defines hundreds, of which a server uses a dozen.
    """
    from pydantic import BaseModel

    gc.disable()
    BaseModel.model_config["defer_build"] = True
    try:
        return import_module(name)
    finally:
        BaseModel.model_config.pop("defer_build", None)
        gc.freeze()
        gc.enable()
