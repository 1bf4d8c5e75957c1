"""What kind of page this is. A vendor's own word counts; an article may give anyone's prices, from any year."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from browsergate.extract.language.vocabulary import concepts, names_a_plan, words
from browsergate.extract.page.outline import Outline

_NAME_LENGTH = 4
_PARAGRAPH = 250
# Site builders mark any page as an article, and help centres file theirs as one.
_OFFICIAL = frozenset({"price", "plan", "region", "docs"})
_RANKS = frozenset({"best", "top"})
_EXPLAINS = frozenset({"how", "why", "what", "should"})


@dataclass(frozen=True, slots=True)
class Genre:
    # What the page's address and title name it, where they are names and not sentences.
    topics: frozenset[str]
    # A post or a news item.
    posted: bool
    # A post, or a page that reads like one: a headline for an address, a ranking, a long essay.
    editorial: bool
    # It sets the vendor against others, so that each price on it must show whose it is.
    compares: bool
    # It sells one thing from a shelf.
    shop: bool
    # Its amounts are salaries, and its places offices.
    careers: bool


def path_of(url: str) -> str:
    try:
        return unquote(urlsplit(url).path)
    except ValueError:
        return ""


def host_name(url: str) -> str:
    """The "acme" of www.acme.com and of shop.acme.co.uk; empty for an address."""
    labels = url.partition("//")[2].partition("/")[0].split(".")[:-1]
    name = next((label for label in reversed(labels) if label not in ("co", "com", "org", "ac")), "")
    return "" if name.isdigit() else name.replace("-", "")


def folder_of(url: str) -> str:
    return path_of(url).rstrip("/").rpartition("/")[0]


def genre_of(url: str, title: str, page: Outline, kinds: frozenset[str], is_signed: Callable[[], bool]) -> Genre:
    """`kinds` is what the markup calls the subject, and `is_signed` says whether there are an author and a date."""
    path = path_of(url)
    names = [concepts(text) for text in (*path.split("/"), title)]
    topics = frozenset(word for name in names if len(name) <= _NAME_LENGTH for word in name)
    official = bool(topics & _OFFICIAL)
    paragraphs = sum(len(line.text) > _PARAGRAPH for line in page.lines)
    filed = concepts(path) & {"editorial", "testimonial"} or re.search(r"/20\d\d/\d\d?/", path)
    posted = bool(filed) or (not official and ((paragraphs > 4 and is_signed()) or "article" in concepts(path) | kinds))

    slug = [word for word in words(path.rstrip("/").rpartition("/")[2]) if word.isalpha()]
    opening = slug[0] if len(slug) > 2 else ""
    advises = opening in _RANKS or (opening in _EXPLAINS and paragraphs > 4)
    headlined = len(slug) > _NAME_LENGTH or (len(slug) > 2 and paragraphs > 12)
    editorial = posted or advises or (headlined and not official and "product" not in kinds)

    # "Free vs Pro" compares the vendor's own plans.
    versus = [text for text in (" ".join(slug), title) if "rival" in concepts(text)]
    compares = bool(versus) and sum(map(names_a_plan, versus[0].split())) < 2 and (bool(slug) or len(names[-1]) < 5)
    shop = (
        "product" in kinds
        and bool(path.strip("/"))
        and not topics & _OFFICIAL - {"plan"}
        and concepts(" ".join(slug)) != {"plan"}
    )
    return Genre(topics, posted, editorial, compares, shop, careers={"job"} in names and not official)
