"""The `install` command, which adds browsergate to an MCP client's config."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer

from browsergate.cli.file_edit import edit
from browsergate.cli.install.clients import CLIENTS
from browsergate.cli.install.edits import ClientSetup
from browsergate.cli.install.servers import LocalServer, RemoteServer
from browsergate.cli.terminal import say
from browsergate.config.loading import read_text
from browsergate.errors import InvalidInput


def install(
    client: Annotated[str, typer.Argument(help=", ".join(CLIENTS))],
    url: Annotated[str | None, typer.Option(help="A shared server to use, in place of one on this machine.")] = None,
    token_env: Annotated[str | None, typer.Option(metavar="NAME", help="The variable that holds your token.")] = None,
    client_id: Annotated[str | None, typer.Option(help="The OAuth client that is registered for it.")] = None,
) -> None:
    """Add browsergate to an MCP client's config, leaving the rest of it as it is."""
    name = _client_name(client)
    if url is None and (token_env or client_id):
        raise InvalidInput("--token-env and --client-id are for a shared server. Name it with --url.")
    server = LocalServer.here() if url is None else RemoteServer.parse(url, token_env, client_id)
    setup = CLIENTS[name](server)
    _apply(setup)
    if isinstance(server, LocalServer):
        _describe_environment(name, setup, server)
    say(f"Restart {name} to load it{f', with {token_env} set to your token' if token_env else ''}.")
    if url and not token_env:
        say("It will sign you in by OAuth. If you were given a token instead, add --token-env BROWSERGATE_TOKEN.")


def _client_name(given: str) -> str:
    """Returns the client that is meant, ignoring case and punctuation, as in "VS Code" or "gemini-cli"."""
    letters = re.sub(r"[\W_]", "", given.lower()).removeprefix("github").removesuffix("cli")
    for name in CLIENTS:
        if name.replace("-", "") == letters:
            return name
    raise InvalidInput(f"{given!r} is not a client that install knows. Choose from {', '.join(CLIENTS)}.")


def _apply(setup: ClientSetup) -> None:
    """Tries every edit before it writes any, so that a damaged file leaves all of them as they were."""
    edits = setup.edits()
    for path, change in edits:
        try:
            change(read_text(path) if path.exists() else "")
        except ValueError as error:
            raise InvalidInput(f"{path} cannot be read: {error}. Nothing was changed; mend it and try again.") from None
    changed: dict[Path, bool] = {}
    for path, change in edits:
        changed[path] = edit(path, change) or changed.get(path, False)
    for path, was_changed in changed.items():
        say(f"{'Updated' if was_changed else 'Already set up:'} {path}")


def _describe_environment(client: str, setup: ClientSetup, server: LocalServer) -> None:
    environment = setup.installed_environment()
    folder = environment["BROWSERGATE_HOME"]
    say(f"Its state folder is {folder}.")
    if folder != str(server.state_folder):
        say(
            f"Commands in this shell, such as halt, use {server.state_folder} instead. To move {client} to that "
            "folder, run install again with BROWSERGATE_HOME set to it."
        )
    unseen = [name for name in server.variables if os.environ.get(name) and name not in environment]
    if unseen and not setup.started_from_shell:
        say(f"{client} may not pass on {', '.join(unseen)}. Add those that you need to env in {setup.config}.")
