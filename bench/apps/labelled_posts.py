"""Scores the request decision on labelled POST requests, by application.

python -m bench.apps.labelled_posts FILE [--show]

Each line of FILE is a JSON object with `app`, `path`, `headers`, `body` and a `label` of "read" or "change".
"""

import json
import sys
from collections import Counter
from pathlib import Path

from browsergate.policy.read_evidence import read_evidence
from browsergate.policy.requests import PageRequest
from browsergate.policy.urls import Url


def main(file, show):
    totals, passed = Counter(), Counter()
    for line in Path(file).read_text().splitlines():
        case = json.loads(line)
        headers = {name.lower(): value for name, value in case["headers"].items()}
        request = PageRequest(
            "POST", Url.parse(f"https://app.example{case['path']}"), "Fetch", headers, case["body"].encode()
        )
        reads = read_evidence(request) is not None
        for group in (case["app"], "All"):
            totals[group, case["label"]] += 1
            passed[group, case["label"]] += reads
        if show and reads != (case["label"] == "read"):
            print("held read:" if not reads else "PASSED CHANGE:", case["app"], case["path"], case["body"][:200])
    for group in sorted({group for group, _ in totals}, key=lambda name: (name == "All", name)):
        counts = (f"{passed[group, label]:3} of {totals[group, label]:3} {label}s" for label in ("read", "change"))
        print(f"{group:22}", *counts, sep="   ")


if __name__ == "__main__":
    main(sys.argv[1], "--show" in sys.argv)
