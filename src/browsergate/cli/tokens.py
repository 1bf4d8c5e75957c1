"""The `tokens` commands, which create, list and revoke API tokens."""

from typing import Annotated

import typer

from browsergate.auth.api_tokens import DEFAULT_DAYS, Purpose, Token, Tokens, named
from browsergate.cli.terminal import AsJson, local_time, print_json, print_table, remark, say, with_repositories
from browsergate.config.loading import PolicyFiles
from browsergate.config.server import Role
from browsergate.policy.grants import LOCAL

app = typer.Typer(help="Create, list and revoke tokens for the HTTP server.", no_args_is_help=True)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="Who calls with it, as grants name them.")],
    groups: Annotated[list[str] | None, typer.Option("--group", help="Repeat it, or use commas, for several.")] = None,
    tenant: Annotated[str, typer.Option(help="Nothing is shared between tenants.")] = LOCAL.tenant,
    expires_in_days: float = DEFAULT_DAYS,
    purpose: Annotated[Purpose | None, typer.Option(help="Default: mcp, or console if it has a role.")] = None,
    role: Annotated[Role | None, typer.Option(help="What it may do in the console.")] = None,
) -> None:
    """Print a new token. It cannot be shown again."""
    principal = named(name, (group for each in groups or () for group in each.split(",")), tenant)
    chosen = purpose or ("console" if role else "mcp")
    token, secret = with_repositories(
        lambda repositories: Tokens(repositories.audit).create(principal, chosen, role, expires_in_days * 86400)
    )
    say(secret)
    remark(f"{token.id}, for {principal.name}, expires {local_time(token.expires)}.")
    if chosen == "mcp" and not any(principal.among(grant.who) for grant in PolicyFiles().current().config.grant):
        remark(f'No grant names {principal.name} yet. Add one to the config:\n[[grant]]\nwho = ["{principal.name}"]')


@app.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List tokens, without their secrets."""
    tokens = with_repositories(lambda repositories: Tokens(repositories.audit).all())
    if as_json:
        print_json([_described(token) for token in tokens])
    elif tokens:
        print_table(("id", "name", "tenant", "groups", "purpose", "state", "expires"), map(_row, tokens))
    else:
        remark("No tokens. To make one: browsergate tokens create NAME")


@app.command()
def revoke(
    which: Annotated[str, typer.Argument(metavar="ID|NAME", help="A name stands for all of its tokens.")],
    tenant: Annotated[str | None, typer.Option(help="Needed if the name is in several.")] = None,
) -> None:
    """Revoke a token. Its next request is refused, on every replica."""
    revoked = with_repositories(lambda repositories: Tokens(repositories.audit).revoke(which, tenant))
    for token in revoked:
        say(f"Revoked {token.id}, of {token.principal.name}.")
    if not revoked:
        say("It was already revoked, or had expired.")


def _described(token: Token) -> dict[str, object]:
    who = {"name": token.principal.name, "tenant": token.principal.tenant, "groups": sorted(token.principal.groups)}
    terms = {"purpose": token.purpose, "role": token.role, "state": token.state}
    return {"id": token.id, **who, **terms, "created": token.created, "expires": token.expires}


def _row(token: Token) -> tuple[str, ...]:
    who, purpose = token.principal, f"{token.purpose} ({token.role})" if token.role else token.purpose
    return (
        token.id,
        who.name,
        who.tenant,
        ", ".join(sorted(who.groups)),
        purpose,
        token.state,
        local_time(token.expires),
    )
