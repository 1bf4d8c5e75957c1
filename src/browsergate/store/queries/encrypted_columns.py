"""Every lasting column that holds ciphertext, and the queries with which key rotation rewrites them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, LargeBinary, func, select, tuple_

from browsergate.store.database import AnyRow
from browsergate.store.encryption import HEADER_BYTES
from browsergate.store.tables import (
    exhibits,
    profiles,
    recipe_results,
    recipes,
    recordings,
    results,
    secrets,
    template_layouts,
)


def profile_label(id: str) -> str:
    return f"profile {id}"


def secret_label(tenant: str, owner: str, name: str, kind: str, domains: Sequence[str]) -> str:
    """The label holds the domains, so a row that was edited to name another site cannot be decrypted."""
    return f"{kind} {name} of {tenant}/{owner} for {', '.join(domains)}"


def result_label(run: str, part: int) -> str:
    return f"result {run} {part}"


def artifact_label(run: str, sha256: str) -> str:
    return f"exhibit {run} {sha256}"


def recipe_label(id: str) -> str:
    return f"recipe {id}"


def recipe_result_label(recipe: str, parameters: str) -> str:
    return f"result of recipe {recipe} for {parameters}"


def recording_label(session: str) -> str:
    return f"recording {session}"


def template_label(template: str, page: str) -> str:
    return f"template {template} {page}"


@dataclass(frozen=True)
class EncryptedColumn:
    column: Column[bytes]
    # Selects the rows in which the column is encrypted.
    rows: ColumnElement[bool]
    # Gives the associated data that a row's ciphertext is bound to.
    label: Callable[[AnyRow], str]

    def count_stale(self, connection: Connection, header: bytes) -> int:
        """Counts the rows that are encrypted under a key other than the one that `header` names."""
        return connection.scalar(select(func.count()).where(self._stale(header))) or 0

    def lock_stale(self, connection: Connection, header: bytes, after: AnyRow | None, limit: int) -> Sequence[AnyRow]:
        """Locks and returns the next such rows, in the order of their primary key."""
        keys = self.column.table.primary_key.columns
        query = select(self.column.table).where(self._stale(header)).order_by(*keys)
        if after is not None:
            query = query.where(tuple_(*keys) > self._key(after))
        return connection.execute(query.limit(limit).with_for_update()).all()

    def ciphertext(self, row: AnyRow) -> bytes:
        return bytes(row._mapping[self.column])

    def replace(self, connection: Connection, row: AnyRow, ciphertext: bytes) -> None:
        table = self.column.table
        same = tuple_(*table.primary_key.columns) == self._key(row)
        connection.execute(table.update().where(same).values({self.column: ciphertext}))

    def _key(self, row: AnyRow) -> tuple[Any, ...]:
        return tuple(row._mapping[key] for key in self.column.table.primary_key.columns)

    def _stale(self, header: bytes) -> ColumnElement[bool]:
        return self.rows & (func.substr(self.column, 1, HEADER_BYTES, type_=LargeBinary) != header)


ENCRYPTED_COLUMNS = (
    EncryptedColumn(profiles.c.state, profiles.c.state.is_not(None), lambda row: profile_label(row.id)),
    EncryptedColumn(
        secrets.c.value,
        secrets.c.value.is_not(None),
        lambda row: secret_label(row.tenant, row.owner, row.name, row.kind, row.domains),
    ),
    EncryptedColumn(results.c.body, results.c.sealed, lambda row: result_label(row.run, row.part)),
    EncryptedColumn(exhibits.c.body, exhibits.c.sealed, lambda row: artifact_label(row.run, row.sha256)),
    EncryptedColumn(recipes.c.body, recipes.c.sealed, lambda row: recipe_label(row.id)),
    EncryptedColumn(
        recipe_results.c.body, recipe_results.c.sealed, lambda row: recipe_result_label(row.recipe, row.parameters)
    ),
    EncryptedColumn(recordings.c.body, recordings.c.sealed, lambda row: recording_label(row.session)),
    EncryptedColumn(
        template_layouts.c.body, template_layouts.c.sealed, lambda row: template_label(row.template, row.page)
    ),
)
