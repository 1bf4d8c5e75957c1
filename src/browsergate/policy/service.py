"""Config tables for running browsergate as a service."""

from pathlib import Path

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from browsergate.policy.section import Section


class StoreSettings(Section):
    # Unset means SQLite in the state folder.
    url: str | None = None
    signing_key: Path | None = None


class Limits(Section):
    calls_per_minute: PositiveInt = 600
    tenant_daily_usd: NonNegativeFloat | None = None
    # A call that runs longer than this returns its run id and goes on.
    reply_seconds: PositiveFloat = 45


class ApprovalSettings(Section):
    expire_seconds: PositiveFloat = 300
