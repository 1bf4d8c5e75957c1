"""Config for the console."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from browsergate.policy.section import Section


class ConsoleSettings(Section):
    # For `browsergate console`; 0 takes any that is free.
    port: Annotated[int, Field(ge=0, le=65535)] = 0
    # On a desktop, show a held request in the person's browser when the MCP client cannot ask.
    open_browser: bool = True
    sign_in_hours: PositiveFloat = 12
