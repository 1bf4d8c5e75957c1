"""The tables behind profiles and secrets."""

from sqlalchemy import JSON, Column, Double, Index, LargeBinary, PrimaryKeyConstraint, Table, Text

from browsergate.store.tables import metadata, owned

profiles = Table(
    "profiles",
    metadata,
    Column("id", Text, primary_key=True),
    *owned(),
    Column("name", Text),
    Column("purpose", Text),
    Column("environment", Text),
    # Empty until its first use binds it.
    Column("sites", JSON, nullable=False),
    Column("tools", JSON, nullable=False),
    Column("expires", Double),
    # Its id at the hosted service, which then holds its state.
    Column("hosted_id", Text),
    # Cookies and storage, sealed.
    Column("state", LargeBinary),
    Column("created", Double, nullable=False),
    Column("updated", Double, nullable=False),
    Index("ix_profiles_name", "tenant", "owner", "name", unique=True),
    Index("ix_profiles_hosted_id", "hosted_id", unique=True),
)

profile_runs = Table(
    "profile_runs",
    metadata,
    Column("profile", Text, primary_key=True),
    Column("run", Text, primary_key=True),
    # Of the run, which for a shared profile is not the profile's.
    *owned(),
    Column("tool", Text, nullable=False),
    Column("site", Text),
    Column("started", Double, nullable=False),
)

secrets = Table(
    "secrets",
    metadata,
    *owned(),
    Column("name", Text, nullable=False),
    # "secret" or "totp"
    Column("kind", Text, nullable=False),
    Column("domains", JSON, nullable=False),
    # Sealed.
    Column("value", LargeBinary, nullable=False),
    Column("updated", Double, nullable=False),
    PrimaryKeyConstraint("tenant", "owner", "name", "kind"),
)
