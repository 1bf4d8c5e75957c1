"""Trains the scorer of single fields, and measures it on sites and on kinds of site that it was not trained on.

Three sets are used: SWDE's pages, Zyte's products, and `field_labels.jsonl`, which is model-labelled. In that file a
field with no `answers` is one that the page does not give. Pages are also trained on with their markup taken out,
and then with no `h1` either, as older sites are written.
"""

import gzip
import json
import re
import runpy
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bench.extraction.fitting import Choice, fit, fold_of, save
from browsergate.content import Page, read
from browsergate.extract import Target, read_source
from browsergate.extract.fields.choice import CONFIDENT, candidates, pooled
from browsergate.extract.fields.features import FieldReading
from browsergate.extract.language.dates import date_in
from browsergate.extract.page import ParsedPage
from browsergate.extract.scoring import Scorer
from browsergate.extract.target import Field

HERE = Path(__file__).parent
PENALTY = 1.5
PRODUCT = {
    "price": {"type": "number"},
    "sku": {"type": "string"},
    "availability": {"type": "string", "enum": ["InStock", "OutOfStock"]},
}
_MARKUP = re.compile(r"application/ld\+json|\bitemscope\b|<meta\b", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    """One field on one page."""

    dataset: str
    kind: str
    site: str
    field: Field
    answers: list[Any]
    readings: list[FieldReading]
    choice: Choice


Answer = tuple[Question, FieldReading | None, float]


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def load(path: Path, url: str, *, markup: bool = True, h1: bool = True) -> Page:
    html = gzip.decompress(path.read_bytes()).decode(errors="replace")
    html = html if markup else _MARKUP.sub(lambda match: "<link" if match[0][0] == "<" else "x", html)
    html = html if h1 else re.sub(r"(?i)<(/?)h1\b", r"<\1div", html)
    return read(html.encode(), url, "text/html; charset=utf-8", keep_tree=read_source)


def questions(corpus: Path) -> Iterator[Question]:
    verdict = runpy.run_path(str(corpus / "extraction/matching.py"))["verdict"]

    def ask(
        dataset: str, path: Path, url: str, kind: str, site: str, fields: dict[str, Any], weight: float
    ) -> Iterator[Question]:
        page = load(path, url, markup=dataset not in ("no markup", "no h1"), h1=dataset != "no h1")
        parsed, root = ParsedPage(page), Target.parse({"properties": fields}, "").root
        for name, field in root.properties.items():
            if (answers := fields[name].get("answers")) is not None:
                readings, features = candidates(parsed, field)
                right = [_is_right(verdict, dataset, each, answers) for each in readings]
                yield Question(dataset, kind, site, field, answers, readings, Choice(site, features, right, weight))

    # Each page's file, address, kind and site, by its id.
    pages: dict[str, tuple[Path, str, str, str]] = {}
    folder = corpus / "extraction/fields"
    labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))
    for row in labels["pages"]:
        parts = labels["schemas"][row["schema"]]["properties"].items()
        fields = {name: {**part, "answers": row["expected"][name] or None} for name, part in parts}
        # The corpus's scorer serves these pages on loopback, where the host says nothing of the site's name.
        page = folder / row["file"], f"http://127.0.0.1{row['url_path']}", row["schema"], row["site"]
        pages[Path(row["file"]).name.partition(".")[0]] = page
        # Ten pages of one site teach little more than four.
        yield from ask("swde", *page, fields, 0.4)
        yield from ask("no h1", *page, fields, 0.2)
    for row in rows(corpus / "products.jsonl"):
        answers = {**row, "price": [float(price) for price in row["price"]]}
        fields = {name: {**part, "answers": answers[name]} for name, part in PRODUCT.items()}
        page = pages[row["id"]] = corpus / f"products/{row['id']}.html.gz", row["url"], "shop", _site(row["url"])
        yield from ask("products", *page, fields, 1.0)
    wcxb = {row["id"]: row for row in rows(corpus / "pages.jsonl")}
    for row in rows(HERE / "field_labels.jsonl"):
        if row["id"] in pages:
            yield from ask("other fields", *pages[row["id"]], row["fields"], 1.0)
            continue
        url, kind = wcxb[row["id"]]["url"], wcxb[row["id"]]["type"].replace("product", "shop")
        is_negative = not any(each["answers"] for each in row["fields"].values())
        for dataset, weight in (
            [("absent", 0.4)] if is_negative else (("mixed", 0.6), ("no markup", 0.5), ("no h1", 0.3))
        ):
            yield from ask(dataset, corpus / f"pages/{row['id']}.html.gz", url, kind, _site(url), row["fields"], weight)


def _site(url: str) -> str:
    """A shop's national hosts count as one site."""
    labels = (urlsplit(url).hostname or "").split(".")[:-1]
    return next((label for label in reversed(labels) if label not in ("co", "com", "org")), url)


def _is_right(verdict: Callable[..., str], dataset: str, reading: FieldReading, answers: list[Any]) -> bool:
    value = reading.leaf.value
    if dataset == "products" or not isinstance(value, str):
        return value in answers
    same = (found := date_in(value)) is not None and found[0].isoformat() in answers
    # The corpus's scorer takes a whole title for the brand that it starts with.
    close = [answer for answer in answers if len(value.split()) <= 2 * len(str(answer).split()) + 2]
    return same or verdict(value, answers) == "right" or verdict(value, close) == "near"


def held_out(asked: list[Question], group: Callable[[Question], object], prior: dict[str, float]) -> Iterator[Answer]:
    """The answer to each question from a scorer that was trained without the question's group."""
    for part in dict.fromkeys(map(group, asked)):
        scorer = Scorer(fit([each.choice for each in asked if group(each) != part], PENALTY, prior))
        for each in (each for each in asked if group(each) == part):
            ranked = pooled(each.field, each.readings, scorer.probabilities(each.choice.rivals))
            best = next((one for one in each.readings if one.fact is ranked[0].fact), None)
            yield each, best, ranked[0].leaf.confidence if best else 0.0


def report(title: str, answers: list[Answer], errors: bool) -> None:
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    bands: defaultdict[int, list[bool]] = defaultdict(list)
    for question, reading, chance in answers:
        right = reading is not None and question.choice.right[question.readings.index(reading)]
        given = chance >= CONFIDENT
        bands[min(int(chance * 10), 9)].append(right)
        name = f"products {question.field.name}" if question.dataset == "products" else question.dataset
        tallies[name].update(asked=1, given=given, right=given and right, wanted=bool(question.answers))
        if errors and not (right if given else not question.answers):
            fact, offered = reading and reading.fact, "offered" if any(question.choice.right) else "not proposed"
            print(
                f"  {'WRONG' if given else 'missed'} {name} {question.site} {question.field.name} {chance:.2f}",
                f"{fact.kind} {fact.label[:25]!r} {reading.leaf.value!r:.50}" if fact and reading else "",
                "" if right else f"want {question.answers!r:.60} ({offered})",
            )
    for name, tally in sorted(tallies.items()):
        if not tally["wanted"]:
            print(f"fields, {title}: of {tally['asked']} fields that their pages lack, {tally['given']} got a value")
            continue
        precision, recall = tally["right"] / max(tally["given"], 1), tally["right"] / tally["wanted"]
        f1 = 2 * tally["right"] / (tally["given"] + tally["wanted"])
        print(f"fields, {title}: {name:22} {tally['wanted']:4} values  P {precision:.3f}  R {recall:.3f}  F1 {f1:.3f}")
    shares = (f"{band / 10:.1f}: {sum(each) / len(each):.2f} ({len(each)})" for band, each in sorted(bands.items()))
    print(f"fields, {title}: share right by confidence ", "  ".join(shares))


def train(corpus: Path, errors: bool) -> None:
    asked = list(questions(corpus))
    prior = json.loads((HERE / "field_prior.json").read_text(encoding="utf-8"))
    report("by site", list(held_out(asked, lambda each: fold_of(each.choice.site), prior)), errors)
    report("by kind of site", list(held_out(asked, lambda each: each.kind, prior)), False)
    save("fields", fit([each.choice for each in asked], PENALTY, prior))
