"""The scripts that run in pages. Each file is one expression."""

from functools import cache
from importlib.resources import files


@cache
def script(name: str) -> str:
    return files(__name__).joinpath(f"{name}.js").read_text("utf-8").rstrip().removesuffix(";")
