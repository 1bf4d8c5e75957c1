"""Every table of the store."""

from browsergate.store import console_tables, identity_tables, recipe_tables, tables, vault_tables  # noqa: F401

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
