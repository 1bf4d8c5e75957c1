"""JSON pointers (RFC 6901)."""

from collections.abc import Iterator


def join(pointer: str, *steps: str | int) -> str:
    return pointer + "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def split(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def leaves(value: object, pointer: str = "") -> Iterator[tuple[str, object]]:
    """Every scalar of a JSON value, with its pointer."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from leaves(part, join(pointer, key))
    elif isinstance(value, list):
        for index, part in enumerate(value):
            yield from leaves(part, join(pointer, index))
    else:
        yield pointer, value
