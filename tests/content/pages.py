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


def pdf(*pages: list[tuple[int, int, int, str]]) -> bytes:
    """A PDF with each text set at its x, y and font size."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for texts in pages:
        stream = "\n".join(f"BT /F1 {size} Tf {x} {y} Td ({text}) Tj ET" for x, y, size, text in texts)
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()
