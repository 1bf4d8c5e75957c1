"""Tunes the interpreter for a process that imports much and then allocates a tree for every page."""

import gc
from importlib import import_module
from types import ModuleType


def tune_memory() -> None:
    # At the default threshold, collecting garbage is a quarter of the time that imports and conversion take.
    gc.set_threshold(100_000)
    # Once glibc has freed a block this large, it keeps smaller ones for reuse, and each page causes fewer page faults.
    bytes(4_000_000)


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
