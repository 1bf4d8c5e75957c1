"""The `templates` commands, which list and delete what extraction has learned from examples."""

from typing import Annotated

import typer

from browsergate.cli.profiles.options import Owner, Tenant
from browsergate.cli.terminal import AsJson, local_time, print_json, print_table, remark, say, with_repositories
from browsergate.errors import NotFound
from browsergate.policy.addresses import with_scheme
from browsergate.policy.grants import LOCAL, Principal
from browsergate.policy.urls import Url, site_key
from browsergate.store.templates import StoredTemplate, TemplateStore
from browsergate.vault.profiles import moment

app = typer.Typer(help="Show and delete what extraction has learned from examples.", no_args_is_help=True)


@app.command("list")
def list_(owner: Owner = LOCAL.name, tenant: Tenant = LOCAL.tenant, as_json: AsJson = False) -> None:
    """List templates, with their sites, fields and example pages."""
    who = Principal(owner, tenant=tenant)
    templates = with_repositories(lambda repositories: TemplateStore(repositories.store, who).all())
    if as_json:
        print_json([_described(each) for each in templates])
    elif templates:
        print_table(("id", "site", "fields", "examples", "learned"), map(_row, templates))
    else:
        remark("No templates. To learn one: browsergate extract URL --schema FILE --examples FILE")


@app.command()
def delete(
    name: Annotated[str, typer.Argument(metavar="ID|SITE", help="A template's id, or a site for all of its own.")],
    owner: Owner = LOCAL.name,
    tenant: Tenant = LOCAL.tenant,
) -> None:
    """Delete a template, so that the site's pages are read without it."""
    name, who = name.strip(), Principal(owner, tenant=tenant)
    name = name.lower() if name.lower().startswith("tpl_") else site_key(Url.parse(with_scheme(name)))
    count = with_repositories(lambda repositories: TemplateStore(repositories.store, who).delete(name))
    if not count:
        raise NotFound(f"there is no template {name}. To see them: browsergate templates list")
    say(f"Deleted templates: {count}.")


def _row(stored: StoredTemplate) -> tuple[str, ...]:
    if stored.template is None:
        return stored.id, stored.site, "(cannot be read)", "", local_time(stored.updated)
    fields = ", ".join(pointer or "/" for pointer in stored.template.pointers)
    return stored.id, stored.site, fields, str(len(stored.template.layouts)), local_time(stored.updated)


def _described(stored: StoredTemplate) -> dict[str, object]:
    layouts = stored.template.layouts if stored.template else ()
    return {
        "id": stored.id,
        "site": stored.site,
        "fields": stored.template and stored.template.pointers,
        "examples": [{"url": each.url, "by": "model" if each.by_model else "caller"} for each in layouts],
        "updatedAt": moment(stored.updated),
    }
