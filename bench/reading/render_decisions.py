"""How often `read` misses a needed render, or asks for a needless one. Run build_sites.py first.

A framework page needs a browser if its key sentence is not in its HTML's text. A corpus page needs none if that text
holds nine tenths of its reference; the rest of the corpus is left out, since no browser made the references.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import turbohtml
from build_sites import BUILD
from corpus import samples, words

from browsergate.content import read

SENTENCE = "A berth costs 41 crowns"
MANUALS = (Path("/usr/share/doc/python3.11/html"), Path("/usr/share/doc/postgresql-doc-15/html"))

Labelled = Iterator[tuple[str, str, bool]]


def static_text(html: str) -> str:
    return " ".join(turbohtml.parse(html, scripting=True).remove("script, style, noscript, template").stripped_strings)


def frameworks() -> Labelled:
    built = [*BUILD.glob("out/**/*.html"), *BUILD.glob("next/out/*.html"), BUILD / "docsify" / "index.html"]
    for path in [*built, BUILD / "node_modules" / "swagger-ui-dist" / "index.html"]:
        if path.name != "404.html":
            html = path.read_text()
            yield f"http://site.example/{path.relative_to(BUILD)}", html, SENTENCE not in static_text(html)


def manuals() -> Labelled:
    for path in (path for folder in MANUALS for path in sorted(folder.rglob("*.html"))):
        yield f"http://site.example{path}", path.read_text(), path.name == "search.html"


def corpus() -> Labelled:
    for sample in samples():
        wanted = words(sample.text)
        if (words(static_text(html := sample.html)) & wanted).total() >= 0.9 * wanted.total():
            yield sample.url, html, False


def main() -> None:
    for name, pages in (("frameworks", frameworks()), ("manuals", manuals()), ("corpus", corpus())):
        labels: Counter[bool] = Counter()
        needless: Counter[str] = Counter()
        missed, walls = [], []
        for url, html, needed in pages:
            page = read(html, url)
            labels[needed] += 1
            if needed and not page.render_reason:
                missed.append(url)
            elif page.render_reason and not needed:
                needless[page.render_reason] += 1
            if page.wall:
                walls.append(f"{url} ({page.wall.kind})")
        print(f"{name}: missed {len(missed)} of {labels[True]}, needless {needless.total()} of {labels[False]}")
        for line in (
            *(f"missed: {url}" for url in missed),
            *(f"needless: {count} x {reason}" for reason, count in needless.most_common()),
            *(f"taken for a wall: {url}" for url in walls),
        ):
            print(" ", line)


if __name__ == "__main__":
    main()
