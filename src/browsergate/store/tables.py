"""The tables behind calls. Times are seconds since 1970; `writer` is the process that does the work."""

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text, false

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
