"""The templates that one extraction uses: loads them by site, stores what is learned, and says how they did."""

from collections import defaultdict
from collections.abc import Awaitable, Callable

from browsergate.approvals.questions import one_line
from browsergate.errors import BackendFailed, TooLarge
from browsergate.extract import Target, Template, TemplateLayout
from browsergate.policy.urls import Url, site_key
from browsergate.runs.run import Run
from browsergate.store.templates import TemplateStore

_MAX_NAMED = 5


class SiteTemplates:
    def __init__(self, run: Run, target: Target) -> None:
        self._run, self._schema = run, target.schema
        self._store = TemplateStore(run.repositories.store, run.principal)
        self._by_site: dict[str, Template] = {}
        # For each site's pages, the template's fields that were not found there.
        self._unfit: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)

    async def _for_page(self, url: str) -> Template | None:
        site = _site_of(url)
        if site not in self._by_site and self._schema is not None:
            try:
                stored = await self._store.load(self._store.id_of(site, self._schema))
            except BackendFailed as error:
                stored = Template()
                self._run.note(f"The template for {site} was not used: {error.text}")
            self._by_site.setdefault(site, stored)
        template = self._by_site.get(site)
        return template if template and template.layouts else None

    async def teach(self, layout: TemplateLayout) -> None:
        """Uses a layout for the rest of this call, and stores it for later ones."""
        site, scope = _site_of(layout.url), self._run.scope
        self._by_site[site] = (await self._for_page(layout.url) or Template()).taught(layout)
        id = self._store.id_of(site, self._schema)
        try:
            await self._store.save(id, site, layout, scope.redactor.scrub, sealed=scope.signed_in or bool(scope.logins))
        except (BackendFailed, TooLarge) as error:
            self._run.note(f"The template for {site} was used, but not stored: {error.text}")
        else:
            self._run.record("template_saved", template=id, url=layout.url, by_model=layout.by_model)

    async def apply(self, url: str, read: Callable[[Template | None], Awaitable[list[str]]]) -> None:
        """Has a page read with its site's template, if any. `read` returns the template's fields that it missed."""
        # A session may show a page that has no site, such as `about:blank`.
        template = await self._for_page(url) if url.startswith(("http://", "https://")) else None
        unfit = await read(template)
        if template:
            self._unfit[_site_of(url)][url] = unfit

    def report(self) -> None:
        for site, pages in self._unfit.items():
            every = len(self._by_site[site].pointers)
            dropped = [url for url, unfit in pages.items() if len(unfit) >= every]
            partly = [
                f"{', '.join(unfit[:_MAX_NAMED])} on {url}" for url, unfit in pages.items() if 0 < len(unfit) < every
            ]
            id, used = self._store.id_of(site, self._schema), len(pages) - len(dropped)
            said = f"Template {id} for {site}: used on {used} of {len(pages)} pages."
            if dropped:
                said += f" It does not fit, and was dropped for: {_some(dropped)}. Give an example from such a page."
            if partly:
                said += f" It did not find: {_some(partly)}."
            self._run.note(said)
            self._run.trail.meta.setdefault("templates", {})[site] = {"id": id, "used": used, "dropped": dropped[:100]}


def _site_of(url: str) -> str:
    return site_key(Url.parse(url))


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return "; ".join(one_line(name) for name in names[:_MAX_NAMED]) + more
