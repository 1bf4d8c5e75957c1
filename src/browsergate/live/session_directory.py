"""Lists the open browser sessions of every process, and stores a console's requests to watch, take over or stop one."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from browsergate.approvals.approvals import Approval
from browsergate.approvals.questions import Question
from browsergate.browser.actions import Action
from browsergate.errors import InvalidInput, NotFound, PolicyDenied
from browsergate.live import input_encryption
from browsergate.policy.grants import Principal
from browsergate.runs.repositories import Repositories
from browsergate.store.database import AnyRow, Connection
from browsergate.store.queries import live_sessions

_WATCHED_SECONDS = 4
# Long enough to fetch a code from a phone while the tab sleeps.
_ABANDONED_SECONDS = 600


@dataclass(frozen=True)
class LiveSession:
    id: str
    owner: str
    tenant: str
    run: str
    tool: str
    opened: float
    approvers: list[str]
    self_approval: bool
    key: bytes
    watched: float
    wanted_by: str | None
    wanted_at: float
    stopped_by: str | None
    driver: str | None
    page: str
    notice: str
    # It is signed in somewhere, or a person drives it: its frame is stored encrypted.
    private: bool
    drawn: float
    claimant_signed_in: bool

    @property
    def is_watched(self) -> bool:
        return self.watched > time.time() - _WATCHED_SECONDS

    @property
    def claimant(self) -> str | None:
        """The person who has claimed it, unless they have been away too long or lost their login."""
        return self.wanted_by if self.claimant_signed_in and self.wanted_at > time.time() - _ABANDONED_SECONDS else None

    def refusal(self, person: Principal) -> str | None:
        """Why `person` may not take it over. Their writes are sent unasked, so they must be an approver."""
        terms = "pending", tuple(self.approvers), self.self_approval, 0, 0
        return Approval("", self.owner, self.tenant, self.run, self.id, Question(""), *terms).refusal(person)


def frame_context(session: str) -> str:
    return f"frame {session}"


class SessionDirectory:
    def __init__(self, repositories: Repositories) -> None:
        self._audit, self._store = repositories.audit, repositories.store

    async def all(self, tenant: str | None, **columns: object) -> list[LiveSession]:
        """Lists the sessions of one tenant, or with None those of every tenant."""
        within = {} if tenant is None else {"tenant": tenant}
        return _sessions(await self._store.read(live_sessions.living, **within, **columns))

    async def get(self, id: str, tenant: str | None) -> LiveSession:
        for session in await self.all(tenant, id=id):
            return session
        raise NotFound("that session has ended, or never was.")

    async def with_ids(self, ids: list[str]) -> list[LiveSession]:
        return _sessions(await self._store.read(live_sessions.with_ids, ids))

    async def update(self, id: str, provided: Mapping[str, object] | None = None, **values: Any) -> bool:
        """Changes a session whose columns still have the `provided` values, and returns whether it did."""
        return await self._store.write(live_sessions.update, id, provided or {}, **values)

    async def watch(self, session: LiveSession, person: Principal) -> None:
        """Marks a session as watched. Screenshots are taken only while someone keeps calling this."""
        now = time.time()
        if session.watched < now - _WATCHED_SECONDS / 4:
            await self.update(session.id, watched=now)
        if session.claimant == person.name and session.wanted_at < now - _WATCHED_SECONDS:
            await self.update(session.id, {"wanted_by": person.name}, wanted_at=now)

    async def frame(self, session: LiveSession) -> bytes | None:
        """Returns the latest screenshot, unless the session's driver or privacy changed since it was read."""
        frame = await self._store.read(live_sessions.frame, session.id, driver=session.driver, private=session.private)
        return self._store.cipher.unseal(frame, frame_context(session.id)) if frame and session.private else frame

    async def take_over(self, session: LiveSession, person: Principal) -> None:
        if refusal := session.refusal(person):
            raise PolicyDenied(f"taking over is like approving a write, and {refusal}.")
        unchanged = {"wanted_by": session.wanted_by}
        claim = {"wanted_by": person.name, "wanted_at": time.time(), "notice": ""}
        if session.claimant not in (None, person.name) or not await self.update(session.id, unchanged, **claim):
            raise InvalidInput("someone else has taken it over.")

    async def hand_back(self, session: LiveSession, person: Principal) -> None:
        await self.update(session.id, {"wanted_by": person.name}, wanted_by=None)

    async def send(self, session: LiveSession, person: Principal, actions: list[Action]) -> None:
        if session.claimant != person.name or session.refusal(person):
            raise PolicyDenied("take the session over first.")
        body = input_encryption.seal(actions, session.key, person.name)
        await self._store.write(live_sessions.add_input, session.id, body)

    async def stop(self, session: LiveSession, person: Principal) -> None:
        def mark(connection: Connection) -> None:
            live_sessions.update(connection, session.id, {}, stopped_by=person.name)

        facts = {"session": session.id, "principal": session.owner, "tenant": session.tenant, "by": person.name}
        await self._audit.append("session_stopped", session.run, facts, mark)


def _sessions(rows: Sequence[AnyRow]) -> list[LiveSession]:
    return [LiveSession(**row._asdict()) for row in rows]
