"""The tables of the console: logins, live sessions, audit checks and hourly usage."""

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from browsergate.store.tables import approvals, metadata, owned, runs
from browsergate.store.vault_tables import profile_runs

sign_ins = Table(
    "sign_ins",
    metadata,
    # Of the cookie.
    Column("sha256", Text, primary_key=True),
    *owned(),
    Column("groups", JSON, nullable=False),
    Column("role", Text, nullable=False),
    # The id of the console token that it rests on.
    Column("token", Text),
    # Where it holds: a console's origin or, for a one-time link, the process that made the link.
    Column("place", Text, nullable=False),
    Column("expires", Double, nullable=False),
)

live_sessions = Table(
    "live_sessions",
    metadata,
    Column("id", Text, primary_key=True),
    *owned(),
    Column("writer", Text, nullable=False),
    Column("run", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("opened", Double, nullable=False),
    Column("approvers", JSON, nullable=False),
    Column("self_approval", Boolean, nullable=False),
    # A public key, whose other half is only in the memory of `writer`.
    Column("key", LargeBinary, nullable=False),
    # Written by consoles.
    Column("watched", Double, nullable=False, default=0),
    Column("wanted_by", Text),
    Column("wanted_at", Double, nullable=False, default=0),
    Column("stopped_by", Text),
    # Written by the session's process.
    Column("driver", Text),
    Column("page", Text, nullable=False),
    Column("notice", Text, nullable=False, default=""),
    Column("private", Boolean, nullable=False, default=False),
    Column("drawn", Double, nullable=False, default=0),
    Column("frame", LargeBinary),
)

live_inputs = Table(
    "live_inputs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session", Text, nullable=False),
    # Encrypted to the session's `key`.
    Column("body", LargeBinary, nullable=False),
)

# The last time that the console checked the whole audit log.
audit_checks = Table(
    "audit_checks",
    metadata,
    Column("ended", Double, primary_key=True),
    Column("entries", Integer, nullable=False),
    Column("faults", JSON, nullable=False),
)

hourly_usage = Table(
    "hourly_usage",
    metadata,
    # Since 1970.
    Column("hour", Integer, primary_key=True),
    Column("tenant", Text, primary_key=True),
    Column("step", Text, primary_key=True),
    Column("runs", Integer, nullable=False),
    Column("usd", Double, nullable=False),
)

Index("ix_approvals_reach", approvals.c.reach, approvals.c.state)
Index("ix_profile_runs_started", profile_runs.c.profile, profile_runs.c.started)
# One index that answers any mix of filters without the table, and that grows only at its end.
Index("ix_runs_search", *runs.c["started", "tenant", "owner", "tool", "host", "outcome", "step", "usd", "id"])
