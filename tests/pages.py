"""Small pages for tests that are not about content."""

FILLER = "This page has enough plain text on it that nobody could take it for the empty shell of an application."


def page(title, *links, body=""):
    """A link is a path, or a path and its text."""
    anchors = "".join(
        '<a href="{}">{}</a> '.format(*((link, "more") if isinstance(link, str) else link)) for link in links
    )
    return f"<!doctype html><title>{title}</title><main><h1>{title}</h1><p>{FILLER}</p>{body}<p>{anchors}</p></main>"


def scripted(html, before=""):
    draw = f"document.getElementById('app').innerHTML = `{html}`"
    return f"<!doctype html><title>App</title><div id='app'></div>{before}<script>setTimeout(() => {{ {draw} }}, 20)</script>"


def fan(count):
    """A home page that links to `count` others."""
    return {"/": page("Home", *(f"/{n}" for n in range(count)))} | {f"/{n}": page(f"Page {n}") for n in range(count)}
