"""The `store` commands, which back the store up and restore it."""

from contextlib import closing
from pathlib import Path

import typer

from browsergate.cli.terminal import say
from browsergate.config.loading import PolicyFiles, state_folder
from browsergate.errors import InvalidInput
from browsergate.store.audit import SIGNING_KEY
from browsergate.store.backup import Installation, copy_store
from browsergate.store.database import SQLITE_FILE, Store

app = typer.Typer(help="Back the store up, restore it, or move it to PostgreSQL.", no_args_is_help=True)


def _in_use() -> Installation:
    files, home = PolicyFiles(), state_folder()
    settings = files.current().config.store
    return Installation(
        Store(home, settings.url), (settings.signing_key or home / SIGNING_KEY).expanduser(), files.path
    )


def _backup_in(folder: Path) -> Installation:
    return Installation(Store(folder), folder / SIGNING_KEY, folder / "config.toml")


@app.command()
def backup(folder: Path) -> None:
    """Copy everything stored into a new folder. Servers may keep running."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InvalidInput(f"{folder} already exists. Name a new folder.")
    used, copy = _in_use(), _backup_in(folder)
    with closing(used.store), closing(copy.store):
        say(f"Copied {copy_store(used, copy)} rows to {folder}.")
        if place := used.store.cipher.location():
            say(f"Profiles and secrets in it are encrypted. Keep {place} too, somewhere else.")


@app.command()
def restore(folder: Path) -> None:
    """Fill the empty store that the config names from a backup, or from a state folder that used SQLite."""
    if not (folder / SQLITE_FILE).is_file():
        raise InvalidInput(f"{folder} holds no {SQLITE_FILE}. Name a backup or a state folder.")
    used, copy = _in_use(), _backup_in(folder)
    store_settings = PolicyFiles().current().config.store
    with closing(used.store), closing(copy.store):
        say(f"Restored {copy_store(copy, used)} rows. browsergate audit verify checks them.")
    if copy.config.exists() and copy.config.read_bytes() != used.config.read_bytes():
        say(f"{used.config} stays in force. It differs from the backup's config, {copy.config}.")
    elif PolicyFiles().current().config.store != store_settings:
        say(f"The restored config, {used.config}, names another store. Take out its [store] table to use these rows.")
