"""Parses the config file, and describes validation errors."""

import tomllib

from pydantic import ValidationError

from browsergate.config.browser import BrowserSettings
from browsergate.config.models import ModelSettings
from browsergate.config.providers import HostedSettings, SearchSettings
from browsergate.config.server import AuthSettings, ConsoleSettings, ServerSettings
from browsergate.config.service import ApprovalSettings, Limits, Retention, StoreSettings
from browsergate.errors import InvalidInput
from browsergate.policy.permit import Policy
from browsergate.policy.rules import Rules
from browsergate.policy.urls import Site, Url


class Config(Rules):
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

    @property
    def own_site(self) -> Site | None:
        return Url.parse(self.server.url).site if self.server.url else None


# A policy together with all the settings of the file that it was loaded from.
LoadedPolicy = Policy[Config]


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
    """Says where a value is wrong and why. It leaves out the value itself, which may be secret."""
    faults = []
    for fault in error.errors()[:5]:
        path = "".join(f"[{part + first_index}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        faults.append(f"{path.removeprefix('.')}: {message}" if path else message)
    return "; ".join(faults)
