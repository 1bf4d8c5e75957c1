"""Stores each owner's extraction templates, one for each site and schema."""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

from pydantic import TypeAdapter, ValidationError

from browsergate.errors import BackendFailed, TooLarge
from browsergate.extract import MAX_LAYOUTS, Template, TemplateLayout
from browsergate.policy.grants import Principal
from browsergate.store import bodies
from browsergate.store.database import AnyRow, Store
from browsergate.store.queries import templates as queries
from browsergate.store.queries.encrypted_columns import template_label

MAX_TEMPLATES = 10_000
_LAYOUT = TypeAdapter(TemplateLayout)


@dataclass(frozen=True)
class StoredTemplate:
    id: str
    site: str
    # None if it cannot be decrypted.
    template: Template | None
    updated: float


class TemplateStore:
    """One owner's templates."""

    def __init__(self, store: Store, owner: Principal) -> None:
        self._store, self._owner = store, owner

    def id_of(self, site: str, schema: object) -> str:
        key = json.dumps([self._owner.tenant, self._owner.name, site, schema], sort_keys=True)
        return f"tpl_{hashlib.sha256(key.encode()).hexdigest()[:20]}"

    async def load(self, id: str) -> Template:
        """The template, which has no layouts if nothing has been learned."""
        return await self._template(list(await self._store.read(queries.owned, self._owner, id)))

    async def save(
        self, id: str, site: str, layout: TemplateLayout, scrub: Callable[[str], str], *, sealed: bool
    ) -> None:
        """Adds a layout, in place of an earlier one from the same page. `scrub` takes secrets out of it."""
        if await self._store.read(queries.count_others, self._owner, id) >= MAX_TEMPLATES:
            raise TooLarge(f"you have {MAX_TEMPLATES:,} templates. Remove some with: browsergate templates delete")
        page = hashlib.sha256(f"{layout.by_model} {layout.url}".encode(errors="replace")).hexdigest()
        plain = scrub(json.dumps(_LAYOUT.dump_python(layout), ensure_ascii=False)).encode(errors="replace")
        body = await bodies.to_columns(self._store, plain, template_label(id, page), sealed=sealed)
        row = {"template": id, "page": page, "owner": self._owner.name, "tenant": self._owner.tenant, "site": site}
        await self._store.write(queries.put, {**row, **body, "updated": time.time()}, MAX_LAYOUTS)

    async def all(self) -> list[StoredTemplate]:
        found = []
        rows = sorted(await self._store.read(queries.owned, self._owner), key=lambda row: (row.site, row.template))
        for id, group in groupby(rows, key=lambda row: row.template):
            layouts = list(group)
            try:
                template = await self._template(layouts)
            except BackendFailed:
                template = None
            found.append(StoredTemplate(id, layouts[-1].site, template, layouts[-1].updated))
        return found

    async def delete(self, id_or_site: str) -> int:
        return await self._store.write(queries.delete, self._owner, id_or_site)

    async def _template(self, rows: list[AnyRow]) -> Template:
        template = Template()
        for row in rows:
            body = await bodies.from_row(self._store, row, template_label(row.template, row.page))
            try:
                template = template.taught(_LAYOUT.validate_json(body))
            except ValidationError:
                raise BackendFailed(f"it is damaged. Run: browsergate templates delete {row.template}") from None
        return template
