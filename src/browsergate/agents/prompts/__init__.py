"""What models are told, as text files."""

from functools import cache
from importlib.resources import files


@cache
def prompt(name: str) -> str:
    return (files(__name__) / f"{name}.txt").read_text(encoding="utf-8")
