"""Decides whether a call may start: it validates the arguments, and then finds the caller's grant."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from typing import Any

from pydantic import ValidationError

from browsergate.config.schema import LoadedPolicy, describe
from browsergate.errors import GateError, InvalidInput, TooLarge
from browsergate.policy.grants import Principal
from browsergate.policy.permit import Permit
from browsergate.policy.urls import Site
from browsergate.tools.catalog import TOOLS
from browsergate.tools.tool import Arguments, Tool

MAX_ARGUMENT_CHARACTERS = 1_000_000
MAX_ARGUMENT_DEPTH = 64


@dataclass
class CallRequest:
    """A tool call as it arrived. Each part is parsed on first use, so a refusal can be audited at any point."""

    id: str
    principal: Principal
    name: str
    given: Any
    started: float = field(default_factory=time.time)

    @cached_property
    def tool(self) -> Tool[Any]:
        if self.name not in TOOLS:
            nearest = get_close_matches(self.name[:100], TOOLS, n=1, cutoff=0)[0]
            raise InvalidInput(f"there is no tool {self.name[:100]!r}. The nearest is {nearest}.")
        return TOOLS[self.name]

    @cached_property
    def arguments(self) -> Arguments:
        model: type[Arguments] = self.tool.arguments
        check_size(self.given)
        try:
            return model.model_validate(self.given)
        except ValidationError as error:
            raise InvalidInput(f"{describe(error)}.") from None

    @property
    def ignored(self) -> list[str]:
        """Returns a note on each unknown argument. They are not refused, since Hyperbrowser's server accepts them."""
        known = [str(each.alias or name) for name, each in self.tool.arguments.model_fields.items()]
        unknown = (name[:100] for name in self.given if name not in known)
        nearest = ((name, get_close_matches(name, known, n=1)) for name in islice(unknown, 5))
        return [
            f"The argument {name!r} was ignored.{''.join(f' Did you mean {n}?' for n in near)}"
            for name, near in nearest
        ]

    @cached_property
    def site(self) -> Site | None:
        url = self.arguments.first_url()
        return url.site if url else None

    @property
    def site_if_valid(self) -> Site | None:
        """The call's site, or None if its arguments do not parse."""
        with suppress(GateError):
            return self.site
        return None

    @property
    def audited(self) -> object:
        with suppress(GateError):
            return self.arguments.for_audit()
        # Arguments that did not parse may hold a secret anywhere, so only their names are kept.
        return [str(name)[:100] for name in islice(self.given, 50)] if isinstance(self.given, dict) else None

    def admit(self, policy: LoadedPolicy) -> Permit:
        tool = self.arguments.acts_as() or granted_as(policy, self.principal, self.tool)
        return policy.admit(self.principal, tool, self.site)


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


def granted_as(policy: LoadedPolicy, principal: Principal, tool: Tool[Any]) -> str:
    """Returns the tool whose grant a call uses. A follow-up such as `read_result` uses that of a tool it follows."""
    followed = (name for name in TOOLS if any(fnmatchcase(name, pattern) for pattern in tool.follows))
    return next((name for name in followed if policy.allows(principal, name)), tool.name)


def usable_tools(policy: LoadedPolicy, principal: Principal) -> list[Tool[Any]]:
    return [tool for tool in TOOLS.values() if policy.allows(principal, granted_as(policy, principal, tool))]
