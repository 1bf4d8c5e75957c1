"""browsergate halt, and resume"""

from typing import Annotated

import typer

from browsergate.cli.shell import say, with_ledger
from browsergate.policy.grants import LOCAL
from browsergate.runs.halts import Halt
from browsergate.runs.ledger import Ledger

Who = Annotated[str | None, typer.Option("--principal", "--who", help="Only this caller.")]
Domain = Annotated[str | None, typer.Option(help="Only this domain and its subdomains.")]
Tenant = Annotated[str | None, typer.Option(help="Only within this tenant.")]


def halt(principal: Who = None, domain: Domain = None, tenant: Tenant = None, reason: str = "") -> None:
    """Stop running work and refuse new calls, on every server that shares this store."""
    switch = Halt.of(principal, domain, tenant, LOCAL.name, reason)
    with_ledger(lambda ledger: ledger.halts.add(switch))
    say(f"Halted {switch.subject}. browsergate resume, with the same options, lifts it.")


def resume(principal: Who = None, domain: Domain = None, tenant: Tenant = None) -> None:
    """Lift the halt that was set with the same options."""
    switch = Halt.of(principal, domain, tenant, LOCAL.name)

    async def lift(ledger: Ledger) -> None:
        say(
            f"Resumed {switch.subject}."
            if await ledger.halts.lift(switch)
            else f"There is no halt of {switch.subject}."
        )
        for other in await ledger.halts.refresh():
            say(f"Still in force: {other}")

    with_ledger(lift)
