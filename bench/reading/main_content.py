"""Main-content F1 and CPU time of `read` on the corpus, by page type."""

import argparse
import time
from collections import defaultdict
from statistics import fmean, median

from corpus import samples, text_f1

from browsergate.content import read

UTF8 = "text/html; charset=utf-8"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="score the pages that the model was trained on")
    parser.add_argument("--worst", type=int, default=5, help="how many of the worst pages to list")
    arguments = parser.parse_args()
    pages = samples(held_out=not arguments.tuning)
    for sample in pages[:10]:
        read(sample.body, sample.url, UTF8)

    by_type = defaultdict(list)
    scored, seconds = [], []
    for sample in pages:
        body = sample.body
        start = time.process_time()
        page = read(body, sample.url, UTF8)
        seconds.append(time.process_time() - start)
        f1 = text_f1(page.markdown, sample.text)
        scored.append((f1, sample.id, sample.type, sample.url, page.render_reason))
        by_type["overall"].append(f1)
        by_type[sample.type].append(f1)
    for name, scores in sorted(by_type.items()):
        print(f"{name:<14} F1 {fmean(scores):.3f}  n={len(scores)}")
    print(f"CPU a page: mean {fmean(seconds) * 1000:.1f} ms, median {median(seconds) * 1000:.1f} ms")
    for f1, identifier, kind, url, reason in sorted(scored)[: arguments.worst]:
        print(f"{f1:.2f} {identifier} {kind} {url[:80]} {reason or ''}")


if __name__ == "__main__":
    main()
