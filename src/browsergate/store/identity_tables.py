"""The tables of API tokens and of replicas' public keys."""

from sqlalchemy import JSON, Column, Double, Table, Text

from browsergate.store.tables import metadata, owned

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("sha256", Text, nullable=False, unique=True),
    *owned(),
    Column("groups", JSON, nullable=False),
    # "mcp", "console" or "metrics".
    Column("purpose", Text, nullable=False),
    Column("role", Text),
    Column("created", Double, nullable=False),
    Column("expires", Double, nullable=False),
    Column("revoked", Double),
)

# The public half of the key that each replica makes as it starts.
replica_keys = Table(
    "replica_keys",
    metadata,
    Column("writer", Text, primary_key=True),
    Column("key", Text, nullable=False),
)
