"""The `policy` commands, which check the config and explain its decisions."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from browsergate.cli.terminal import AsJson, print_json, print_table, remark, say, with_repositories
from browsergate.config.loading import PolicyFiles
from browsergate.errors import PolicyDenied
from browsergate.policy.addresses import with_scheme
from browsergate.policy.grants import LOCAL, Principal

app = typer.Typer(help="Check the config, explain a decision, or suggest a grant.", no_args_is_help=True)


@app.command()
def check() -> None:
    """Read the config, and say what it allows."""
    files = PolicyFiles()
    policy = files.current()
    config = policy.config
    say(f"{files.path} is valid." if files.path.exists() else f"There is no {files.path}, so the defaults hold.")
    if policy.bounds:
        say(f"{files.system_path} sets bounds that it can only narrow.")
    if config.grant:
        rows = [
            (
                number,
                _list(grant.who),
                _list(grant.tools),
                _list(grant.domains) + " (report only)" * grant.report_only,
                grant.writes,
            )
            for number, grant in enumerate(config.grant, 1)
        ]
        print_table(("Grant", "Who", "Tools", "Domains", "Writes"), rows)
    else:
        say("No grant is written: local has every tool on every public site, and nobody else has anything.")
    say(f"Non-public places: {_list(config.network.private)}")
    say(f"Denied domains: {_list(config.network.deny_domains)}")
    if config.local.sites or config.local.write_rules:
        writes = [rule.url for rule in config.local.write_rules]
        say(f"Opened for local: {_list(config.local.sites)}; writes to {_list(writes)}")


@app.command()
def explain(
    url: str,
    tool: Annotated[str, typer.Option(help="By default scrape_webpage, or for a write browser_open.")] = "",
    who: str = LOCAL.name,
    group: Annotated[list[str] | None, typer.Option(help="A group of the caller's.")] = None,
    tenant: str = LOCAL.tenant,
    method: Annotated[str, typer.Option(help="Judge a write, such as POST.")] = "GET",
    body: Annotated[str, typer.Option(help="Its body, as JSON or form fields.")] = "",
    signed_in: Annotated[bool, typer.Option("--signed-in", help="As in a call with a profile.")] = False,
    json: AsJson = False,
) -> None:
    """Would this be allowed, and by which rule? It looks the name up, and connects to nothing."""
    from browsergate.gateway.policy_explain import explain as explained

    principal = Principal(who, frozenset(group or ()), tenant)
    policy, address = PolicyFiles().current(), with_scheme(url)
    tool = tool or ("scrape_webpage" if method.upper() == "GET" else "browser_open")
    decision = with_repositories(
        lambda repositories: explained(
            repositories, policy, principal, tool, address, method, body, signed_in=signed_in
        )
    )
    if json:
        print_json(asdict(decision))
    else:
        verdict = "allowed" if decision.allowed else "denied"
        say(f"{verdict}: {decision.reason} ({decision.rule}). {decision.remedy}".strip())
    raise typer.Exit(0 if decision.allowed else PolicyDenied.exit_status)


@app.command()
def suggest(
    runs: Annotated[list[str] | None, typer.Argument(help="Run ids; without them, recent runs.")] = None,
    who: str = LOCAL.name,
    hours: float = 24,
) -> None:
    """Print the narrowest grant that would have allowed a trial run."""
    from browsergate.gateway.policy_suggest import suggest_grant

    say(with_repositories(lambda repositories: suggest_grant(repositories, who, runs or [], hours)))
    remark("Pages choose what they load, so read each line before you add it to the config.")


def _list(items: Sequence[object]) -> str:
    return ", ".join(map(str, items)) or "none"
