"""Measures the CPU time that extraction adds to reading a page, and how it grows with the length of a list.

python -m bench.extraction.speed [ROWS ...]
"""

import gc
import gzip
import json
import statistics
import sys
import time
from pathlib import Path

from browsergate.content import Page, read
from browsergate.extract import Extractor, Target, read_source

CORPUS = Path("../shared/corpus")
ITEM = {"properties": {"name": {"type": "string"}, "price": {"type": "number"}}}
VENDOR = {"properties": {"regions": {"type": "array"}, "plans": {"items": ITEM}, "highest_price": {"type": "number"}}}
PRODUCT = {"properties": {"price": {"type": "number"}, "sku": {"type": "string"}, "in_stock": {"type": "boolean"}}}
PARTS = {"properties": {"parts": {"items": ITEM}, "highest_price": {"type": "number"}}}


def milliseconds(page: Page, schema: object) -> tuple[float, object]:
    extractor = Extractor(Target.parse(schema, ""))
    began = time.process_time()
    extractor.add(page)
    data = extractor.result().data
    return (time.process_time() - began) * 1000, data


def report(name: str, pages: list[tuple[Path, str, object]]) -> None:
    times = [
        milliseconds(read(gzip.decompress(path.read_bytes()), url, "text/html", keep_tree=read_source), schema)[0]
        for path, url, schema in pages
    ]
    print(
        f"{name}, {len(times)} pages: median {statistics.median(times):.0f} ms, mean {statistics.fmean(times):.0f} ms"
    )


def main(*sizes: str) -> None:
    # As the command line and the server do.
    gc.set_threshold(100_000)
    rows = [json.loads(line) for line in (CORPUS / "pages.jsonl").read_text(encoding="utf-8").splitlines()]
    report(
        "a vendor schema on any page",
        [(CORPUS / f"pages/{row['id']}.html.gz", row["url"], VENDOR) for row in rows[::20]],
    )
    products = [json.loads(line) for line in (CORPUS / "products.jsonl").read_text(encoding="utf-8").splitlines()]
    report("products", [(CORPUS / f"products/{row['id']}.html.gz", row["url"], PRODUCT) for row in products])
    for name in ("fields", "pricing", "lists"):
        folder = CORPUS / "extraction" / name
        labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))
        pages = labels["pages"][::2]
        report(
            name,
            [
                (folder / row["file"], f"http://127.0.0.1{row['url_path']}", labels["schemas"][row["schema"]])
                for row in pages
            ],
        )
    for size in map(int, sizes or ("1000", "10000", "100000")):
        body = "".join(f"<tr><td>Part {n}<td>K-{n}<td>${n + 1}.50" for n in range(size))
        html = f"<h1>Parts</h1><table><tr><th>Name<th>SKU<th>Price{body}</table>"
        spent, data = milliseconds(
            read(html.encode(), "https://parts.example/", "text/html", keep_tree=read_source), PARTS
        )
        assert isinstance(data, dict) and (len(data["parts"]), data["highest_price"]) == (size, size + 0.5)
        print(f"a table of {size:,} rows: {spent:,.0f} ms, {spent * 1000 / size:.0f} µs a row")


if __name__ == "__main__":
    main(*sys.argv[1:])
