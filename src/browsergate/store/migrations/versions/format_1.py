"""The first format."""

from alembic import op

from browsergate.store import schema

revision = "1"
down_revision = None


def upgrade() -> None:
    schema.metadata.create_all(op.get_bind())
