"""The first format."""

from alembic import op

from browsergate.store import console_tables, identity_tables, tables, vault_tables  # noqa: F401

revision = "1"
down_revision = None


def upgrade() -> None:
    tables.metadata.create_all(op.get_bind())
