"""Main-content F1 and CPU time of `read` on the corpus, by page type."""

import argparse
import time
from collections import defaultdict
from importlib import import_module
from statistics import fmean, median

from corpus import Sample, samples, text_f1

from browsergate.content import read

READERS = ("browsergate", "rs_trafilatura", "trafilatura", "resiliparse")
UTF8 = "text/html; charset=utf-8"


def extracted(reader: str, sample: Sample, body: bytes) -> str:
    if reader == "browsergate":
        return read(body, sample.url, UTF8).markdown
    html = body.decode(errors="replace")
    if reader == "resiliparse":
        return import_module("resiliparse.extract.html2text").extract_plain_text(html, main_content=True)
    result = import_module(reader).extract(html, url=sample.url)
    return (result.main_content if reader == "rs_trafilatura" else result) or ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="score the pages that the model was trained on")
    parser.add_argument("--worst", type=int, default=5, help="how many of the worst pages to list")
    parser.add_argument("--reader", choices=READERS, default=READERS[0], help="a peer must be installed")
    arguments = parser.parse_args()
    pages = samples(held_out=not arguments.tuning)
    for sample in pages[:10]:
        extracted(arguments.reader, sample, sample.body)

    by_type = defaultdict(list)
    scored, seconds = [], []
    for sample in pages:
        body = sample.body
        start = time.process_time()
        text = extracted(arguments.reader, sample, body)
        seconds.append(time.process_time() - start)
        f1 = text_f1(text, sample.text)
        scored.append((f1, sample.id, sample.type, sample.url))
        by_type["overall"].append(f1)
        by_type[sample.type].append(f1)
    for name, scores in sorted(by_type.items()):
        print(f"{name:<14} F1 {fmean(scores):.3f}  n={len(scores)}")
    print(f"CPU a page: mean {fmean(seconds) * 1000:.1f} ms, median {median(seconds) * 1000:.1f} ms")
    for f1, identifier, kind, url in sorted(scored)[: arguments.worst]:
        print(f"{f1:.2f} {identifier} {kind} {url[:80]}")


if __name__ == "__main__":
    main()
