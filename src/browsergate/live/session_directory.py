"""The open sessions of every process, as a console sees them and gives them orders."""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from browsergate.approvals.approvals import Approval
from browsergate.approvals.questions import Question
from browsergate.browser.actions import Action
from browsergate.errors import InvalidInput, NotFound, PolicyDenied
from browsergate.live import input_encryption
from browsergate.policy.grants import Principal
from browsergate.runs.repositories import Repositories
from browsergate.store.console_tables import live_inputs, live_sessions
from browsergate.store.heartbeat import alive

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

    @property
    def is_watched(self) -> bool:
        return self.watched > time.time() - _WATCHED_SECONDS

    @property
    def claimant(self) -> str | None:
        return self.wanted_by if self.wanted_at > time.time() - _ABANDONED_SECONDS else None

    def refusal(self, person: Principal) -> str | None:
        """Why `person` may not take it over. Their writes are sent unasked, so they must be an approver."""
        terms = "pending", tuple(self.approvers), self.self_approval, 0, 0
        return Approval("", self.owner, self.tenant, self.run, self.id, Question(""), *terms).refusal(person)


def frame_context(session: str) -> str:
    return f"frame {session}"


class SessionDirectory:
    def __init__(self, repositories: Repositories) -> None:
        self._audit, self._store = repositories.audit, repositories.store

    async def all(self, tenant: str | None) -> list[LiveSession]:
        return await self.where(live_sessions.c.writer.in_(alive()), *_within(tenant))

    async def get(self, id: str, tenant: str | None) -> LiveSession:
        for session in await self.where(
            live_sessions.c.id == id, live_sessions.c.writer.in_(alive()), *_within(tenant)
        ):
            return session
        raise NotFound("that session has ended, or never was.")

    async def where(self, *conditions: Any) -> list[LiveSession]:
        columns = (live_sessions.c[name] for name in LiveSession.__dataclass_fields__)
        query = select(*columns).where(*conditions).order_by(live_sessions.c.opened)
        return [LiveSession(*row) for row in await self._store.read(lambda db: db.execute(query).all())]

    async def update(self, id: str, *conditions: Any, **values: Any) -> bool:
        statement = live_sessions.update().where(live_sessions.c.id == id, *conditions).values(values)
        return bool(await self._store.write(lambda connection: connection.execute(statement).rowcount))

    async def watch(self, session: LiveSession, person: Principal) -> None:
        """Frames are drawn only while someone keeps calling this."""
        now = time.time()
        if session.watched < now - _WATCHED_SECONDS / 4:
            await self.update(session.id, watched=now)
        if session.claimant == person.name and session.wanted_at < now - _WATCHED_SECONDS:
            await self.update(session.id, live_sessions.c.wanted_by == person.name, wanted_at=now)

    async def frame(self, session: LiveSession) -> bytes | None:
        """None, too, if the session has changed hands or become private since it was judged fit to show."""
        same = live_sessions.c.driver == session.driver, live_sessions.c.private == session.private
        query = select(live_sessions.c.frame).where(live_sessions.c.id == session.id, *same)
        frame: bytes | None = await self._store.read(lambda connection: connection.scalar(query))
        return self._store.cipher.unseal(frame, frame_context(session.id)) if frame and session.private else frame

    async def take_over(self, session: LiveSession, person: Principal) -> None:
        if refusal := session.refusal(person):
            raise PolicyDenied(f"taking over is like approving a write, and {refusal}.")
        unchanged = live_sessions.c.wanted_by == session.wanted_by
        claim = {"wanted_by": person.name, "wanted_at": time.time(), "notice": ""}
        if session.claimant not in (None, person.name) or not await self.update(session.id, unchanged, **claim):
            raise InvalidInput("someone else has taken it over.")

    async def hand_back(self, session: LiveSession, person: Principal) -> None:
        await self.update(session.id, live_sessions.c.wanted_by == person.name, wanted_by=None)

    async def send(self, session: LiveSession, person: Principal, actions: list[Action]) -> None:
        if session.claimant != person.name or session.refusal(person):
            raise PolicyDenied("take the session over first.")
        row = {"session": session.id, "body": input_encryption.seal(actions, session.key, person.name)}
        await self._store.write(lambda connection: connection.execute(live_inputs.insert(), row))

    async def stop(self, session: LiveSession, person: Principal) -> None:
        def mark(connection: Connection) -> None:
            connection.execute(live_sessions.update().filter_by(id=session.id).values(stopped_by=person.name))

        facts = {"session": session.id, "principal": session.owner, "tenant": session.tenant, "by": person.name}
        await self._audit.append("session_stopped", session.run, facts, mark)


def _within(tenant: str | None) -> list[Any]:
    return [] if tenant is None else [live_sessions.c.tenant == tenant]
