"""The second format, which adds recipes."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    _add_recipes()
    _add_caller_marks()


def _add_recipes() -> None:
    op.create_table(
        "recordings",
        sa.Column("session", sa.Text(), primary_key=True),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.Column("sealed", sa.Boolean(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False, index=True),
    )
    op.create_table(
        "recipes",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("host", sa.Text()),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.Column("sealed", sa.Boolean(), nullable=False),
        sa.Column("updated", sa.Double(), nullable=False),
    )
    op.create_index("ix_recipes_name", "recipes", ["tenant", "owner", "name"], unique=True)
    op.create_table(
        "recipe_runs",
        sa.Column("recipe", sa.Text(), primary_key=True),
        sa.Column("run", sa.Text(), primary_key=True),
        sa.Column("changed", sa.Boolean()),
    )
    op.create_table(
        "recipe_results",
        sa.Column("recipe", sa.Text(), primary_key=True),
        sa.Column("parameters", sa.Text(), primary_key=True),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.Column("sealed", sa.Boolean(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False, index=True),
    )


def _add_caller_marks() -> None:
    op.create_table(
        "caller_marks",
        sa.Column("tenant", sa.Text(), primary_key=True),
        sa.Column("owner", sa.Text(), primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("expires", sa.Double(), nullable=False),
    )
