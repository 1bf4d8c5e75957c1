"""The tables behind recipes. A `body` is JSON, encrypted where `sealed` is true."""

from sqlalchemy import Boolean, Column, Double, Index, LargeBinary, Table, Text

from browsergate.store.tables import metadata, owned

# What each closed session did, for as long as results are kept.
recordings = Table(
    "recordings",
    metadata,
    Column("session", Text, primary_key=True),
    *owned(),
    Column("body", LargeBinary, nullable=False),
    Column("sealed", Boolean, nullable=False),
    Column("created", Double, nullable=False, index=True),
)

recipes = Table(
    "recipes",
    metadata,
    Column("id", Text, primary_key=True),
    *owned(),
    Column("name", Text, nullable=False),
    # Random, and new after each edit. An approval for the recipe names it.
    Column("revision", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("host", Text),
    Column("body", LargeBinary, nullable=False),
    Column("sealed", Boolean, nullable=False),
    Column("updated", Double, nullable=False),
    Index("ix_recipes_name", "tenant", "owner", "name", unique=True),
)

recipe_runs = Table(
    "recipe_runs",
    metadata,
    Column("recipe", Text, primary_key=True),
    Column("run", Text, primary_key=True),
    # Whether its result differed from the one before. Null if there was nothing to compare.
    Column("changed", Boolean),
)

# The last result of a recipe for each set of parameters.
recipe_results = Table(
    "recipe_results",
    metadata,
    Column("recipe", Text, primary_key=True),
    # A SHA-256 of the values.
    Column("parameters", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
    Column("sealed", Boolean, nullable=False),
    Column("created", Double, nullable=False, index=True),
)
