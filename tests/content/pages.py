"""Small documents for the tests of `content`."""

from browsergate.content import Page, read

URL = "https://harbour.example/guide/page"
PROSE = (
    "<p>The harbour has two hundred berths, a fuel dock and a chandlery. Visiting boats may stay for a fortnight,"
    " and the office is staffed from dawn until dusk in every season.</p>"
)
APP = '<script src="/app.js"></script>'


def site(main: str, *, head: str = "", after: str = "") -> str:
    return (
        f"<!doctype html><html><head><title>Harbour</title>{head}</head><body>"
        '<header><nav><a href="/">Home</a> <a href="/news">News</a></nav></header>'
        f"<main>{main}</main><footer>All rights reserved.</footer>{after}</body></html>"
    )


def page(main: str, *, head: str = "", after: str = "") -> Page:
    return read(site(main, head=head, after=after), URL)


def markdown(main: str, *, head: str = "") -> str:
    return page(main, head=head).markdown
