"""Exports all 60 issues of a real Gitea project to a CSV file in one call, and checks the file against Gitea's API.

python -m bench.extraction.gitea_issues
"""

import base64
import csv
import json
import secrets
import tempfile
from pathlib import Path

from bench.apps import servers
from tests.product import Product

COUNT = 60
FAULTS = (
    "Crash when saving",
    "Wrong tide for",
    "Cannot delete",
    "Slow search in",
    "Typo about",
    "=SUM breaks",
)
PLACES = ("Kiel", "berth 7", "the north quay", "invoices", "Oslo", "crew lists", "dock B", "fuel logs", "maps", "tugs")
FIELDS = {
    "number": {"type": "integer"},
    "title": {"type": "string"},
    "author": {"type": "string"},
    "created": {"type": "string", "format": "date"},
    "url": {"type": "string"},
}
SCHEMA = {"type": "object", "properties": {"issues": {"type": "array", "items": {"properties": FIELDS}}}}


def open_issues(origin: str, password: str) -> list[dict[str, str]]:
    """Makes a project with 60 issues, a third of them labelled. Returns the rows that its export should have."""
    login = {"Authorization": f"Basic {base64.b64encode(f'ann:{password}'.encode()).decode()}"}
    servers.call(f"{origin}/api/v1/user/repos", {"name": "ferry"}, login)
    project = f"{origin}/api/v1/repos/ann/ferry"
    label = servers.call(f"{project}/labels", {"name": "bug", "color": "#aa3311"}, login)["id"]
    titles = [f"{fault} {place}" for place in PLACES for fault in FAULTS][:COUNT]
    issues = [
        servers.call(f"{project}/issues", {"title": title, "labels": [] if at % 3 else [label]}, login)
        for at, title in enumerate(titles)
    ]
    return [
        {
            "number": str(issue["number"]),
            # The export keeps a cell that starts like a formula as text.
            "title": "'" * issue["title"].startswith("=") + issue["title"],
            "author": "ann",
            "created": issue["created_at"][:10],
            "url": f"{origin}/ann/ferry/issues/{issue['number']}",
        }
        for issue in issues
    ]


def main() -> None:
    password = secrets.token_hex(8)
    with tempfile.TemporaryDirectory() as temporary:
        (folder := Path(temporary, "gitea")).mkdir()
        output = Path(temporary, "issues.csv")
        with servers.gitea(folder, password) as origin:
            expected = open_issues(origin, password)
            product = Product(Path(temporary, "state"), "")
            product.cli("allow", origin).check_returncode()
            done = product.cli("extract", f"{origin}/ann/ferry/issues", "-s", json.dumps(SCHEMA), "-o", str(output))
            print(done.stdout[-1500:], done.stderr[-1500:], sep="\n")
            done.check_returncode()
        with output.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
    by_url = {row.get("url"): row for row in rows}
    right = {name: sum(by_url.get(row["url"], {}).get(name) == row[name] for row in expected) for name in FIELDS}
    print(f"{len(rows)} rows of {COUNT}; right values: {right}")
    if len(rows) != COUNT or min(right.values()) < COUNT:
        raise SystemExit(f"The file is not Gitea's list. Its first row is {rows[:1]}")


if __name__ == "__main__":
    main()
