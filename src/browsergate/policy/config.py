"""The config file: its tables, and its faults in words."""

import tomllib

from pydantic import ValidationError

from browsergate.errors import InvalidInput
from browsergate.policy.backends import BrowserSettings
from browsergate.policy.console import ConsoleSettings
from browsergate.policy.grants import Grant, WriteRule
from browsergate.policy.models import ModelSettings
from browsergate.policy.network import Network
from browsergate.policy.patterns import SitePattern
from browsergate.policy.providers import HostedSettings, SearchSettings
from browsergate.policy.section import Section
from browsergate.policy.service import ApprovalSettings, Limits, Retention, StoreSettings
from browsergate.policy.serving import AuthSettings, ServerSettings


class Opened(Section):
    """What `browsergate allow` adds to every grant of `local`."""

    sites: tuple[SitePattern, ...] = ()
    write_rules: tuple[WriteRule, ...] = ()


class Config(Section):
    network: Network = Network()
    grant: tuple[Grant, ...] = ()
    local: Opened = Opened()
    browser: BrowserSettings = BrowserSettings()
    approvals: ApprovalSettings = ApprovalSettings()
    limits: Limits = Limits()
    model: ModelSettings = ModelSettings()
    search: SearchSettings = SearchSettings()
    hosted: HostedSettings = HostedSettings()
    server: ServerSettings = ServerSettings()
    auth: AuthSettings = AuthSettings()
    console: ConsoleSettings = ConsoleSettings()
    retention: Retention = Retention()
    store: StoreSettings = StoreSettings()


def parse_config(text: str, source: str = "the config") -> Config:
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"{source} is not valid TOML: {error}.") from None
    if isinstance(table.get("grant"), dict):
        raise InvalidInput(f"{source}: write [[grant]], with two brackets, above each grant.")
    try:
        return Config.model_validate(table)
    except ValidationError as error:
        raise InvalidInput(f"{source}: {describe(error, first_index=1)}.") from None


def describe(error: ValidationError, first_index: int = 0) -> str:
    """Where and what, without the values themselves, which may be secret."""
    faults = []
    for fault in error.errors()[:5]:
        path = "".join(f"[{part + first_index}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        faults.append(f"{path.removeprefix('.')}: {message}" if path else message)
    return "; ".join(faults)
