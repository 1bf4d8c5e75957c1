"""Whether a call may start: its arguments, then its grant."""

from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

from pydantic import ValidationError

from browsergate.errors import InvalidInput, TooLarge
from browsergate.policy.config import describe
from browsergate.policy.grants import Principal
from browsergate.policy.permit import Permit, Policy
from browsergate.tools.catalog import TOOLS
from browsergate.tools.tool import Arguments, Tool

MAX_ARGUMENT_CHARACTERS = 1_000_000
MAX_ARGUMENT_DEPTH = 64


def parse(name: str, given: object) -> tuple[Tool[Any], Arguments]:
    tool = TOOLS.get(name)
    if tool is None:
        nearest = get_close_matches(name[:100], TOOLS, n=1, cutoff=0)[0]
        raise InvalidInput(f"there is no tool {name[:100]!r}. The nearest is {nearest}.")
    check_size(given)
    try:
        return tool, tool.arguments.model_validate(given)
    except ValidationError as error:
        raise InvalidInput(f"{describe(error)}.") from None


def check_size(value: object) -> None:
    size, level = 0, [value]
    for _ in range(MAX_ARGUMENT_DEPTH):
        size += sum(len(item) + 1 if isinstance(item, str | list | dict) else 1 for item in level)
        if size > MAX_ARGUMENT_CHARACTERS:
            raise TooLarge(f"the arguments have more than {MAX_ARGUMENT_CHARACTERS:,} characters, which is the limit.")
        members = (
            [*item, *item.values()] if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        )
        level = [member for each in members for member in each]
        if not level:
            return
    raise TooLarge(f"the arguments are nested more than {MAX_ARGUMENT_DEPTH} deep, which is the limit.")


def granted_as(policy: Policy, principal: Principal, tool: Tool[Any]) -> str:
    """The tool whose grant a call uses: a follow-up takes that of one which it follows."""
    followed = (name for name in TOOLS if any(fnmatchcase(name, pattern) for pattern in tool.follows))
    return next((name for name in followed if policy.allows(principal, name)), tool.name)


def admit(policy: Policy, principal: Principal, tool: Tool[Any], arguments: Arguments) -> Permit:
    url = arguments.first_url()
    return policy.admit(principal, granted_as(policy, principal, tool), url.site if url else None)


def usable_tools(policy: Policy, principal: Principal) -> list[Tool[Any]]:
    return [tool for tool in TOOLS.values() if policy.allows(principal, granted_as(policy, principal, tool))]
