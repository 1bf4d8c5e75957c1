"""The `approvals` commands, which list and answer held requests."""

import sys
import time
from dataclasses import asdict
from typing import Annotated

import typer

from browsergate.approvals.approvals import Approval
from browsergate.approvals.questions import Reach, one_line
from browsergate.cli.terminal import AsJson, print_json, print_table, say, with_repositories
from browsergate.errors import BackendFailed, PolicyDenied
from browsergate.policy.grants import LOCAL

app = typer.Typer(help="See and answer what is held for approval.", no_args_is_help=True)


@app.command("list")
def list_pending(json: AsJson = False) -> None:
    """List the requests that are waiting."""
    pending = with_repositories(lambda repositories: repositories.approvals.pending())
    if json:
        print_json([asdict(approval) for approval in pending])
    elif pending:
        rows = [(a.id, a.owner, one_line(a.question.summary), f"{a.expires - time.time():.0f} s") for a in pending]
        print_table(("Approval", "Who", "What", "Expires in"), rows)
    else:
        say("Nothing is waiting.")


@app.command()
def show(id: str, json: AsJson = False) -> None:
    """Show the exact request."""
    approval = with_repositories(lambda repositories: repositories.approvals.get(id))
    print_json(asdict(approval)) if json else _describe(approval)


@app.command()
def approve(
    id: str,
    session: Annotated[bool, typer.Option("--session", help="And others like it, for this session.")] = False,
    always: Annotated[bool, typer.Option("--always", help="And others like it, as a lasting rule.")] = False,
    read: Annotated[
        bool, typer.Option("--read", help="It only reads: a lasting rule that read tools use too.")
    ] = False,
    recipe: Annotated[bool, typer.Option("--recipe", help="And the same write in later runs of its recipe.")] = False,
) -> None:
    """Release it, once. This needs a terminal, so that a model's shell tool cannot do it by the way."""
    if not sys.stdin.isatty():
        raise PolicyDenied("approving is for a person. Run this command yourself, in a terminal.")
    reaches: dict[Reach, bool] = {"recipe": recipe, "read": read, "always": always, "session": session, "once": True}
    reach = next(name for name, is_given in reaches.items() if is_given)
    with_repositories(lambda repositories: repositories.approvals.decide(id, LOCAL, True, reach=reach))
    _describe(approval := with_repositories(lambda repositories: repositories.approvals.delivered(id)))
    if approval.state == "approved":
        raise BackendFailed("the server that holds the request has not taken the answer, so nothing has been sent.")


@app.command()
def deny(id: str, reason: Annotated[str, typer.Option(help="The model is told this.")] = "") -> None:
    """Refuse it. Nothing is sent."""
    with_repositories(lambda repositories: repositories.approvals.decide(id, LOCAL, False, reason))
    say(f"Denied {id}.")


@app.command()
def rules(json: AsJson = False) -> None:
    """List the lasting rules, and how much each covers."""
    lasting = with_repositories(lambda repositories: repositories.approvals.lasting())
    if json:
        print_json([asdict(rule) | {"extent": rule.extent} for rule in lasting])
    else:
        rows = [
            (rule.id, rule.owner, "read" if rule.reach == "read" else "write", rule.extent, rule.decided_by)
            for rule in lasting
        ]
        print_table(("Approval", "For", "As a", "Covers", "By"), rows)


@app.command()
def revoke(id: str) -> None:
    """End a lasting rule."""
    with_repositories(lambda repositories: repositories.approvals.revoke(id, LOCAL))
    say(f"Revoked {id}.")


def _describe(approval: Approval) -> None:
    say(f"{approval.id}, for {approval.owner} in run {approval.run}: {approval.status}\n{approval.question}")
    if approval.question.covers and approval.state == "pending":
        say(f"--session or --always would cover: {one_line(approval.question.covers)}")
    if approval.question.recipe and approval.state == "pending":
        say(f"--recipe would cover: {one_line(approval.question.recipe.description)}")
    if approval.question.may_be_read and approval.state == "pending":
        say("If it changes nothing, --read says so for good.")
