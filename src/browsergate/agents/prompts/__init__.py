"""Loads the system prompts, which are text files in this folder."""

from functools import cache
from importlib.resources import files


@cache
def prompt(name: str) -> str:
    return (files(__name__) / f"{name}.txt").read_text(encoding="utf-8")
