"""The `secrets` commands, which store passwords and rotate the encryption key."""

import sys
from typing import Annotated

import typer

from browsergate.cli.profiles.options import Owner, Tenant
from browsergate.cli.terminal import AsJson, local_time, print_json, print_table, remark, say, with_repositories
from browsergate.errors import InvalidInput
from browsergate.policy.grants import LOCAL, Principal
from browsergate.policy.patterns import SitePattern
from browsergate.runs.repositories import Repositories
from browsergate.vault import key_rotation
from browsergate.vault.profiles import moment
from browsergate.vault.secrets import Secret, Secrets

app = typer.Typer(help="Keep passwords that a model can type and never see.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME")]


# Extra arguments are taken so that the refusal does not print one, which is likely to be the value.
@app.command("set", context_settings={"allow_extra_args": True})
def set_(
    context: typer.Context,
    name: Name,
    domains: Annotated[list[str], typer.Option("--domain", help="A site where it may be typed. Repeat for more.")],
    totp: Annotated[bool, typer.Option("--totp", help="The value is a TOTP setup key or otpauth:// URI.")] = False,
    owner: Owner = LOCAL.name,
    tenant: Tenant = LOCAL.tenant,
) -> None:
    """Store a value, read from a hidden prompt or standard input."""
    if context.args:
        raise InvalidInput("the value is never an argument, where other programs see it. Leave it out to be asked.")
    try:
        sites = tuple(map(SitePattern.parse, domains))
    except ValueError as error:
        raise InvalidInput(f"--domain: {error}.") from None
    value, who = _read_value("Setup key" if totp else "Value"), Principal(owner, tenant=tenant)
    secret = with_repositories(
        lambda repositories: Secrets(repositories).put(who, name, value, sites, "totp" if totp else "secret")
    )
    say(f"Stored. On {secret.where}, a model can type {secret.placeholder}")


@app.command("list")
def list_(owner: Owner = LOCAL.name, tenant: Tenant = LOCAL.tenant, as_json: AsJson = False) -> None:
    """List secrets, without their values."""
    secrets = with_repositories(lambda repositories: Secrets(repositories).owned(Principal(owner, tenant=tenant)))
    if as_json:
        print_json([_described(secret) for secret in secrets])
    elif secrets:
        rows = ((secret.placeholder, secret.where, local_time(secret.updated)) for secret in secrets)
        print_table(("placeholder", "domains", "set"), rows)
    else:
        remark("No secrets. To add one: browsergate secrets set NAME --domain SITE")


@app.command()
def delete(
    name: Name,
    totp: Annotated[bool, typer.Option("--totp", help="Keep the password of that name.")] = False,
    owner: Owner = LOCAL.name,
    tenant: Tenant = LOCAL.tenant,
) -> None:
    """Delete the password and the TOTP key of a name."""
    with_repositories(
        lambda repositories: Secrets(repositories).delete(
            Principal(owner, tenant=tenant), name, "totp" if totp else None
        )
    )
    say(f"Deleted {name}.")


@app.command()
def rotate_key(
    forget_old: Annotated[bool, typer.Option("--forget-old", help="Destroy older keys, which backups need.")] = False,
) -> None:
    """Encrypt everything again under a new key."""

    async def rotate(repositories: Repositories) -> None:
        done = await key_rotation.rotate_key(repositories, forget_old=forget_old)
        say(f"Rows encrypted again: {done.resealed}. The new key is in {repositories.store.cipher.location()}.")
        if done.unreadable:
            remark(f"Rows left as they were, since no key here opens them: {done.unreadable}.")

    with_repositories(rotate)


def _read_value(label: str) -> str:
    if sys.stdin.isatty():
        return str(typer.prompt(label, hide_input=True, err=True))
    try:
        value = sys.stdin.buffer.read().decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise InvalidInput("standard input is not UTF-8 text. Save it with the encoding UTF-8.") from None
    if not value:
        raise InvalidInput("standard input was empty. Pipe the value in, or run this at a terminal.")
    if "\n" in value:
        raise InvalidInput("standard input has several lines, and a line break would press Enter. Pipe in one line.")
    return value


def _described(secret: Secret) -> dict[str, object]:
    return {
        "name": secret.name,
        "kind": secret.kind,
        "placeholder": secret.placeholder,
        "domains": [str(domain) for domain in secret.domains],
        "updatedAt": moment(secret.updated),
    }
