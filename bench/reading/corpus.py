"""The labelled pages in ../shared/corpus, split by site into folds for cross-validation."""

import gzip
import json
import os
import runpy
import zlib
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from publicsuffixlist import PublicSuffixList

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("BROWSERGATE_SHARED", REPOSITORY.parent / "shared"))
_SCORER = runpy.run_path(str(SHARED / "corpus" / "score.py"))
FOLDS = 4
words, text_f1 = _SCORER["words"], _SCORER["text_f1"]


@dataclass(frozen=True)
class Sample:
    id: str
    url: str
    type: str
    text: str
    site: str
    # The HTML of a page from outside the corpus.
    source: str | None = None

    @property
    def fold(self) -> int:
        return zlib.crc32(self.site.encode()) % FOLDS

    @property
    def body(self) -> bytes:
        if self.source is not None:
            return self.source.encode()
        return gzip.decompress((SHARED / "corpus" / "pages" / f"{self.id}.html.gz").read_bytes())

    @property
    def html(self) -> str:
        return self.body.decode(errors="replace")


def samples() -> list[Sample]:
    # Subdomains of one site share templates, so they stay in one fold.
    suffixes = PublicSuffixList()
    rows = map(json.loads, (SHARED / "corpus" / "pages.jsonl").read_bytes().splitlines())
    return [Sample(**row, site=suffixes.privatesuffix(urlsplit(row["url"]).hostname or "") or "") for row in rows]
