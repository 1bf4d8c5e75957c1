"""The table behind extraction templates."""

from sqlalchemy import Boolean, Column, Double, Index, LargeBinary, Table, Text

from browsergate.store.tables import metadata, owned

# A row for each example page of a template, so that two calls that teach one site do not overwrite each other.
template_layouts = Table(
    "template_layouts",
    metadata,
    # Derived from the tenant, the owner, the site and the schema.
    Column("template", Text, primary_key=True),
    # A SHA-256 of the example's address.
    Column("page", Text, primary_key=True),
    *owned(),
    Column("site", Text, nullable=False),
    # JSON, encrypted where `sealed` is true.
    Column("body", LargeBinary, nullable=False),
    Column("sealed", Boolean, nullable=False),
    Column("updated", Double, nullable=False),
    Index("ix_template_layouts_owner", "tenant", "owner"),
)
