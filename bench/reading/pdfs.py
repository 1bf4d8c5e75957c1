"""How well PDFs are read, against the HTML of the same documents.

Some PDFs come with Debian's packages and were made by TeX or FOP. The rest are pages of the PostgreSQL and Python
manuals, printed here by Chromium in one column and in two, and by LibreOffice. A paragraph or a table row counts if its
words come out together and in order. Needs Chromium, LibreOffice and the packages that hold the files below.
"""

import argparse
import gzip
import re
import subprocess
import tempfile
import time
import unicodedata
from collections import Counter, defaultdict
from importlib import import_module
from pathlib import Path

import turbohtml

from browsergate.content import read

DOCS = Path("/usr/share/doc")
BUILD = Path(tempfile.gettempdir()) / "browsergate-pdfs"
PACKAGED = {
    "bzip2/manual.pdf.gz": "bzip2/manual.html",
    "fontconfig/fontconfig-user.pdf.gz": "fontconfig/fontconfig-user.html",
    "nettle-dev/nettle.pdf.gz": "nettle-dev/nettle.html",
    "shared-mime-info/shared-mime-info-spec.pdf": "shared-mime-info/shared-mime-info-spec.html/*.html",
}
PRINTED = (
    *(f"postgresql-doc-15/html/{name}.html" for name in ("datatype-numeric", "datatype-datetime", "multibyte")),
    *(f"postgresql-doc-15/html/{name}.html" for name in ("transaction-iso", "sql-syntax-lexical", "limits")),
    *(f"python3.11/html/library/{name}.html" for name in ("struct", "string")),
)
RULED = "table{border-collapse:collapse} td,th{border:1px solid;padding:3px}"
STYLES = {
    "Chromium": RULED,
    "Chromium, no rules": "td,th{padding:4px 10px;vertical-align:top;text-align:left}",
    "Chromium, two columns": f"{RULED} body{{columns:2;font-size:12px}} table,pre{{column-span:all}}",
    "LibreOffice": RULED,
}


def squeezed(text):
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).lower())


def printed(source, maker):
    name = f"{source.stem}-{squeezed(maker)}"
    html, pdf = BUILD / f"{name}.html", BUILD / f"{name}.pdf"
    if not pdf.exists():
        doc = turbohtml.parse(source.read_text()).remove(".navheader, .navfooter, .headerlink, .toc").strip_tags("a")
        for table in doc.select("table"):
            table.attrs["border"] = "0" if "no rules" in maker else "1"
        if maker == "LibreOffice":
            # It never finishes laying out some tables that have these.
            doc.remove("colgroup").strip_tags("div:not([role=main])")
        content = doc.select_one("[role=main]") or doc.select_one("body")
        html.write_text(f"<!doctype html><meta charset=utf-8><style>{STYLES[maker]}</style><body>{content.inner_html}")
        if maker == "LibreOffice":
            command = [
                "soffice",
                "--headless",
                "--infilter=HTML (StarWriter)",
                "--convert-to",
                "pdf",
                "--outdir",
                BUILD,
                html,
            ]
        else:
            quiet = ["--no-sandbox", "--no-pdf-header-footer", "--disable-background-networking", "--no-first-run"]
            command = ["chromium", "--headless", *quiet, f"--print-to-pdf={pdf}", html]
        subprocess.run(command, check=True, capture_output=True, timeout=60)
    return pdf.read_bytes(), html.read_text()


def documents():
    BUILD.mkdir(exist_ok=True)
    for name, pattern in PACKAGED.items():
        body = (DOCS / name).read_bytes()
        html = "".join(path.read_text(errors="replace") for path in DOCS.glob(pattern))
        # The tables in these are indexes, which the PDFs set differently.
        html = turbohtml.parse(html).strip_tags("tr, td, th").html
        yield "Debian packages", gzip.decompress(body) if name.endswith(".gz") else body, html
    for maker in STYLES:
        for name in PRINTED:
            yield maker, *printed(DOCS / name, maker)


def extracted(reader, body):
    if reader == "browsergate":
        return read(body, "https://docs.example/a.pdf", "application/pdf").markdown
    library = import_module(reader)
    if reader == "pdf_inspector":
        return "\n\n".join(page.markdown for page in library.extract_pages_markdown_bytes(body).pages)
    if reader == "pdf_oxide":
        return library.PdfDocument.from_bytes(body).to_markdown_all()
    return library.LiteParse(ocr_enabled=False, output_format="markdown", quiet=True).parse(body).text


def scores(markdown, html):
    """For paragraphs, table rows and lines of code, whether each came out whole."""
    doc = turbohtml.parse(html)
    markdown = re.sub(r"\]\([^()\s]*\)|</?(?:br|u|s|su[bp])>", "", markdown)
    lines = markdown.splitlines()
    prose = squeezed(" ".join(line for line in lines if not line.startswith("|")))
    rows = {tuple(filter(None, map(squeezed, line.split("|")))) for line in lines if line.startswith("|")}
    whole_lines = set(map(squeezed, lines))
    for paragraph in doc.select("p:not(table *)"):
        if len(text := squeezed(paragraph.text)) > 80:
            yield "paragraphs", text in prose
    for row in doc.select("tr:has(td + td):not(:has(table))"):
        if len(cells := tuple(filter(None, (squeezed(cell.text) for cell in row.select("td, th"))))) > 1:
            yield "rows", cells in rows
    for line in (line for block in doc.select("pre") for line in block.text.splitlines()):
        if len(text := squeezed(line)) > 8:
            yield "code lines", text in whole_lines


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reader", choices=("browsergate", "pdf_inspector", "pdf_oxide", "liteparse"))
    reader = parser.parse_args().reader or "browsergate"
    counts, seconds = defaultdict(Counter), 0.0
    for maker, body, html in documents():
        start = time.process_time()
        markdown = extracted(reader, body)
        seconds += time.process_time() - start
        for found in scores(markdown, html):
            counts[maker][found] += 1
            counts["all"][found] += 1
    for maker, count in counts.items():
        totals = {kind: count[kind, True] + count[kind, False] for kind in ("paragraphs", "rows", "code lines")}
        print(f"{maker:<22}", *(f"{kind} {count[kind, True]}/{total}  " for kind, total in totals.items()))
    print(f"{seconds:.1f} s of CPU")


if __name__ == "__main__":
    main()
