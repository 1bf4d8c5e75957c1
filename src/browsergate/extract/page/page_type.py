"""Classifies a page. Prices count on a vendor's own pages, while an article may give anyone's, from any year."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from browsergate.extract.language.vocabulary import concepts, names_a_plan, words
from browsergate.extract.page.markup import text_of, type_of
from browsergate.extract.page.parsed_page import ParsedPage

_MAX_NAME_WORDS = 4
_MIN_PARAGRAPH = 250
# Site builders mark any page as an article, and help centres file theirs as one.
_VENDOR_TOPICS = frozenset({"price", "plan", "region", "docs"})
_RANKING_WORDS = frozenset({"best", "top"})
_QUESTION_WORDS = frozenset({"how", "why", "what", "should"})
_BYLINE = re.compile(r"(?:[Ww]ritten |[Pp]osted )?[Bb]y:? [A-ZÀ-Ý]")


@dataclass(frozen=True, slots=True)
class PageType:
    """What a page's address, title and markup say that it is."""

    # What the page's address and title name it, where they are names and not sentences.
    topics: frozenset[str]
    # What its markup says that its subject is.
    kinds: frozenset[str]
    # The site's own name, as its host, its markup and its title give it: each in lower case, as one word.
    owners: frozenset[str]
    # A post or a news item.
    posted: bool
    # A post, or a page that reads like one: a headline for an address, a ranking, a long essay.
    editorial: bool
    # It sets the vendor against others, so that each price on it must show whose it is.
    compares: bool
    # It is a shop's page for one product.
    shop: bool
    # It is about jobs, so its amounts are salaries and its places are offices.
    careers: bool

    def names_the_owner(self, text: str) -> bool:
        said = words(text[:200])
        return any("".join(said[at : at + length]) in self.owners for at in range(len(said)) for length in (1, 2, 3))


def page_type(page: ParsedPage) -> PageType:
    path, title, lines = path_of(page.source.url), page.source.title, page.outline.lines
    names = [concepts(text) for text in (*path.split("/"), title)]
    topics = frozenset(word for name in names if len(name) <= _MAX_NAME_WORDS for word in name)
    kinds = frozenset(word for thing in page.markup.entities for word in concepts(type_of(thing)))
    official = bool(topics & _VENDOR_TOPICS)
    paragraphs = sum(len(line.text) > _MIN_PARAGRAPH for line in lines)
    filed = concepts(path) & {"editorial", "testimonial"} or re.search(r"/20\d\d/\d\d?/", path)
    written = (paragraphs > 4 and _has_byline(page)) or "article" in concepts(path) | kinds
    posted = bool(filed) or (not official and written)

    slug = [word for word in words(path.rstrip("/").rpartition("/")[2]) if word.isalpha()]
    opening = slug[0] if len(slug) > 2 else ""
    advises = opening in _RANKING_WORDS or (opening in _QUESTION_WORDS and paragraphs > 4)
    headlined = len(slug) > _MAX_NAME_WORDS or (len(slug) > 2 and paragraphs > 12)
    editorial = posted or advises or (headlined and not official and "product" not in kinds)

    # "Free vs Pro" compares the vendor's own plans.
    versus = [text for text in (" ".join(slug), title) if "rival" in concepts(text)]
    compares = bool(versus) and sum(map(names_a_plan, versus[0].split())) < 2 and (bool(slug) or len(names[-1]) < 5)
    about_plans = topics & _VENDOR_TOPICS - {"plan"} or concepts(" ".join(slug)) == {"plan"}
    shop = "product" in kinds and bool(path.strip("/")) and not about_plans
    careers = {"job"} in names and not official
    return PageType(topics, kinds, _owners(page), posted, editorial, compares, shop, careers)


def _has_byline(page: ParsedPage) -> bool:
    at = page.title.index if page.title else 0
    bylined = any(_BYLINE.match(line.live) for line in page.outline.lines[at : at + 6])
    return bylined or {"author", "article:published_time"} <= {name for name, _ in page.markup.meta}


def _owners(page: ParsedPage) -> frozenset[str]:
    names = [host_name(page.source.url), *re.split(r" [|·–—-] ", page.page.title)[1:][-1:]]
    names += [content for name, content in page.markup.meta if name in ("og:site_name", "application-name")]
    names += [text_of(thing.get("name")) for thing in page.markup.entities if "Organization" in type_of(thing)]
    return frozenset("".join(words(name)) for name in names if 0 < len(name.split()) <= 3 and not name.isdigit())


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
