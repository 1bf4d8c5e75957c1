"""Every table of the store."""

from browsergate.store import (  # noqa: F401
    console_tables,
    identity_tables,
    recipe_tables,
    tables,
    template_tables,
    vault_tables,
)

metadata = tables.metadata
_OF_LIVING_PROCESSES = (
    tables.writers,
    tables.journal,
    identity_tables.replica_keys,
    console_tables.sign_ins,
    console_tables.live_sessions,
    console_tables.live_inputs,
)
LASTING = [table for table in metadata.sorted_tables if table not in _OF_LIVING_PROCESSES]
