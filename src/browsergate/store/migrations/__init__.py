"""Brings a store up to this release's format."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from browsergate.errors import BackendFailed


def upgrade(connection: Connection, found: str | None) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if found is not None and found not in known:
        raise BackendFailed(f"the store has format {found}, which a later browsergate wrote. Upgrade browsergate.")
    command.upgrade(config, "head")
