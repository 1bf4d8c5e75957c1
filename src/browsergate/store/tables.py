"""Every table of the store. Times are seconds since 1970, and `writer` is the process that does the work."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    Text,
    false,
)

metadata = MetaData()


def owned() -> tuple[Column[str], Column[str]]:
    return Column("owner", Text, nullable=False), Column("tenant", Text, nullable=False)


audit = Table(
    "audit",
    metadata,
    Column("chain", Text, primary_key=True),
    Column("seq", Integer, primary_key=True),
    Column("run", Text, index=True),
    # The exact JSON that `hash` covers.
    Column("entry", Text, nullable=False),
    Column("hash", Text, nullable=False),
)

heads = Table(
    "heads",
    metadata,
    Column("chain", Text, primary_key=True),
    Column("seq", Integer, nullable=False),
    Column("hash", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("signature", Text, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    *owned(),
    Column("writer", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("host", Text),
    Column("session", Text, index=True),
    # "running", "ok", "cancelled", or an error code.
    Column("outcome", Text, nullable=False),
    # Handed to the job queue, so that it outlives its writer.
    Column("durable", Boolean, nullable=False, default=False),
    # The approval that it last waited for.
    Column("approval", Text),
    Column("cancel_requested", Boolean, nullable=False, default=False),
    Column("step", Text),
    Column("pages", Integer, nullable=False, default=0),
    Column("usd", Double, nullable=False, default=0),
    Column("started", Double, nullable=False, index=True),
    Column("ended", Double),
    # It reached a limit of its budget, so even with the outcome "ok" its result is partial.
    Column("stopped_early", Boolean, nullable=False, default=False, server_default=false()),
    Index("ix_runs_outcome", "outcome", "started"),
)

# Every site that a run read or acted on. The key starts with the run's start, so a search reads the newest first.
run_sites = Table(
    "run_sites",
    metadata,
    Column("started", Double, primary_key=True),
    Column("run", Text, primary_key=True),
    # A host, followed by its port unless that is 80 or 443.
    Column("site", Text, primary_key=True),
)

results = Table(
    "results",
    metadata,
    Column("run", Text, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("body", LargeBinary, nullable=False),
    Column("sealed", Boolean, nullable=False),
    Column("created", Double, nullable=False, index=True),
)

# The pages that a durable run has read so far.
journal = Table(
    "journal",
    metadata,
    Column("run", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

# Page texts, extraction results and screenshots.
exhibits = Table(
    "exhibits",
    metadata,
    Column("run", Text, primary_key=True),
    Column("sha256", Text, primary_key=True),
    Column("media_type", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Column("sealed", Boolean, nullable=False),
    Column("created", Double, nullable=False, index=True),
)

approvals = Table(
    "approvals",
    metadata,
    Column("id", Text, primary_key=True),
    *owned(),
    Column("writer", Text, nullable=False),
    Column("run", Text, nullable=False, index=True),
    Column("session", Text),
    Column("question", JSON, nullable=False),
    Column("approvers", JSON, nullable=False),
    Column("self_approval", Boolean, nullable=False),
    # "pending", then "approved" and "used", or "denied", "expired" or "withdrawn".
    Column("state", Text, nullable=False),
    Column("decided_by", Text),
    Column("reason", Text),
    # "once", "session", "always" or "read": how far the answer reaches over requests of the same `covers`.
    Column("reach", Text),
    Column("covers", Text, index=True),
    Column("created", Double, nullable=False),
    Column("expires", Double, nullable=False),
    Index("ix_approvals_state", "state", "created"),
)

# What a caller's earlier calls mean for its later ones, until `expires`.
caller_marks = Table(
    "caller_marks",
    metadata,
    Column("tenant", Text, primary_key=True),
    Column("owner", Text, primary_key=True),
    # "read" or "cleared", with a domain as the key, or "denied", with the digest of an address.
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("expires", Double, nullable=False),
)

# Money spent in a day, and the state of rate limits.
meters = Table(
    "meters",
    metadata,
    Column("key", Text, primary_key=True),
    Column("level", Double, nullable=False),
)

halts = Table(
    "halts",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("target", Text, primary_key=True),
    Column("tenant", Text, primary_key=True),
    Column("by", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("created", Double, nullable=False),
)

writers = Table(
    "writers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("ports", JSON, nullable=False),
    # Where other replicas reach this one.
    Column("url", Text),
    # The origin at which it serves the console.
    Column("console", Text),
    Column("seen", Double, nullable=False),
    # With these, another process on the same machine can tell a paused writer from a dead one.
    Column("machine", Text),
    Column("pid", Integer),
)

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

# What a backup copies. The other tables describe processes that are running.
_TRANSIENT = writers, journal, replica_keys, sign_ins, live_sessions, live_inputs
LASTING = [table for table in metadata.sorted_tables if table not in _TRANSIENT]
