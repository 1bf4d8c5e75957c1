"""The decision on whether a site may be reached, with the rule that made it."""

from dataclasses import dataclass

from browsergate.errors import PolicyDenied


@dataclass(frozen=True, slots=True)
class Decision:
    allowed: bool
    # The place in the config that decided, such as "grant 2" or "network.deny_domains".
    rule: str
    reason: str
    remedy: str = ""
    # Allowed only because the grant is report-only.
    reported: bool = False

    def enforce(self) -> None:
        if not self.allowed:
            raise Refused(self)


class Refused(PolicyDenied):
    def __init__(self, decision: Decision) -> None:
        super().__init__(f"{decision.reason} ({decision.rule}). {decision.remedy}".strip())
        self.decision = decision
