"""The `[store]`, `[limits]`, `[approvals]` and `[retention]` tables of the config file."""

from pathlib import Path

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from browsergate.policy.section import Section


class StoreSettings(Section):
    # Unset means SQLite in the state folder.
    url: str | None = None
    signing_key: Path | None = None


class Limits(Section):
    """Rate and concurrency limits across all replicas. `local` is limited only by its grant's budget."""

    calls_per_minute: PositiveInt = 600
    concurrent: PositiveInt = 16
    tenant_calls_per_minute: PositiveInt | None = None
    tenant_concurrent: PositiveInt | None = None
    tenant_daily_usd: NonNegativeFloat | None = None
    # Calls that one process runs at once, and how long another waits for its turn.
    in_flight: PositiveInt = 64
    queue_seconds: NonNegativeFloat = 5
    # A call that runs longer than this returns its run id and goes on.
    reply_seconds: PositiveFloat = 45


class ApprovalSettings(Section):
    expire_seconds: PositiveFloat = 300


class Retention(Section):
    """How many days stored data is kept. Unset means for ever, and the audit log itself is never pruned."""

    result_days: PositiveFloat = 7
    picture_days: PositiveFloat = 30
    page_days: PositiveFloat | None = None
    download_days: PositiveFloat | None = None
