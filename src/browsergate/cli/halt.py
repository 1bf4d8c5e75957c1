"""The `halt` and `resume` commands."""

from typing import Annotated

import typer

from browsergate.cli.terminal import say, with_repositories
from browsergate.policy.grants import LOCAL
from browsergate.policy.halt import Halt
from browsergate.runs.repositories import Repositories

Who = Annotated[str | None, typer.Option("--principal", "--who", help="Only this caller, or group:NAME.")]
Domain = Annotated[str | None, typer.Option(help="Only this domain and its subdomains, or host:port.")]
Tenant = Annotated[str | None, typer.Option(help="Only within this tenant.")]


def halt(principal: Who = None, domain: Domain = None, tenant: Tenant = None, reason: str = "") -> None:
    """Stop running work and refuse new calls, on every server that shares this store."""
    switch = Halt.of(principal, domain, tenant, LOCAL.name, reason)
    with_repositories(lambda repositories: repositories.halts.add(switch))
    say(f"Halted {switch.subject}. browsergate resume, with the same options, lifts it.")


def resume(principal: Who = None, domain: Domain = None, tenant: Tenant = None) -> None:
    """Lift the halt that was set with the same options."""
    switch = Halt.of(principal, domain, tenant, LOCAL.name)

    async def lift(repositories: Repositories) -> None:
        say(
            f"Resumed {switch.subject}."
            if await repositories.halts.lift(switch)
            else f"There is no halt of {switch.subject}."
        )
        for other in await repositories.halts.refresh():
            say(f"Still in force: {other}")

    with_repositories(lift)
