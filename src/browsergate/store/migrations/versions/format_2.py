"""The second format. It adds recipes, templates, and an index of the sites that each run reached."""

import json

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    _add_recipes()
    _add_templates()
    _add_caller_marks()
    _extend_runs()
    _index_sites()


def _add_templates() -> None:
    op.create_table(
        "template_layouts",
        sa.Column("template", sa.Text(), primary_key=True),
        sa.Column("page", sa.Text(), primary_key=True),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.Column("sealed", sa.Boolean(), nullable=False),
        sa.Column("updated", sa.Double(), nullable=False),
    )
    op.create_index("ix_template_layouts_owner", "template_layouts", ["tenant", "owner"])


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


def _extend_runs() -> None:
    op.add_column("runs", sa.Column("stopped_early", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("writers", sa.Column("machine", sa.Text()))
    op.add_column("writers", sa.Column("pid", sa.Integer()))


def _index_sites() -> None:
    """Creates the index of sites, and fills it from the runs and audit entries that are already stored."""
    run_sites = op.create_table(
        "run_sites",
        sa.Column("started", sa.Double(), primary_key=True),
        sa.Column("run", sa.Text(), primary_key=True),
        sa.Column("site", sa.Text(), primary_key=True),
    )
    query = sa.text(
        "SELECT runs.id, runs.started, runs.host, runs.session, audit.entry FROM runs "
        "LEFT JOIN audit ON audit.run = runs.id AND audit.entry LIKE :outcome ORDER BY runs.started, runs.id"
    )
    connection = op.get_bind()
    found = connection.execute(query.execution_options(yield_per=1000), {"outcome": '%"kind":"outcome"%'})
    of_session: dict[str, set[str]] = {}
    indexed = None
    for batch in found.partitions(1000):
        rows = []
        for run in batch:
            sites = _sites_in(run.entry) or of_session.get(run.session) or ({run.host} if run.host else set())
            if run.session:
                of_session[run.session] = sites
            if run.id != indexed:
                rows += [{"started": run.started, "run": run.id, "site": site} for site in sites]
            indexed = run.id
        if rows:
            connection.execute(run_sites.insert(), rows)


def _sites_in(entry: str | None) -> set[str]:
    try:
        return {str(each["site"]) for each in json.loads(entry or "")["sites"] if not each["asset"]}
    except (ValueError, LookupError, TypeError):
        return set()
