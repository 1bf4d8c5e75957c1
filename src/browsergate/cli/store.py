"""The `store` commands, which back the store up and restore it."""

from contextlib import closing
from pathlib import Path

import typer

from browsergate.cli.terminal import say
from browsergate.config.loading import PolicyFiles, state_folder
from browsergate.errors import InvalidInput
from browsergate.store.audit import SIGNING_KEY
from browsergate.store.backup import copy_store
from browsergate.store.database import SQLITE_FILE, Store

app = typer.Typer(help="Back the store up, restore it, or move it to PostgreSQL.", no_args_is_help=True)


def _in_use() -> tuple[Store, Path]:
    settings, home = PolicyFiles().current().config.store, state_folder()
    return Store(home, settings.url), (settings.signing_key or home / SIGNING_KEY).expanduser()


@app.command()
def backup(folder: Path) -> None:
    """Copy everything stored into a new folder. Servers may keep running."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InvalidInput(f"{folder} already exists. Name a new folder.")
    store, key = _in_use()
    with closing(store), closing(Store(folder)) as copy:
        say(f"Copied {copy_store(store, key, copy, folder / SIGNING_KEY)} rows to {folder}.")
        if place := store.cipher.location():
            say(f"Profiles and secrets in it are encrypted. Keep {place} too, somewhere else.")


@app.command()
def restore(folder: Path) -> None:
    """Fill the empty store that the config names from a backup, or from a state folder that used SQLite."""
    if not (folder / SQLITE_FILE).is_file():
        raise InvalidInput(f"{folder} holds no {SQLITE_FILE}. Name a backup or a state folder.")
    store, key = _in_use()
    with closing(store), closing(Store(folder)) as copy:
        say(
            f"Restored {copy_store(copy, folder / SIGNING_KEY, store, key)} rows. browsergate audit verify checks them."
        )
