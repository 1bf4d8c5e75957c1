"""Whether a browser would show more than the HTML does.

A missed render gives a wrong result and a needless one only a slow one, so the less a page says, the weaker the sign
that is enough.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

from turbohtml import Document, Element, Text

from browsergate.content.page import Wall
from browsergate.content.shown import CHROME, Shown

# Characters of text outside the chrome.
_EMPTY = 120
_THIN = 1_500
# The page's own code is short. Longer inline scripts are libraries and data, which mention everything.
_OWN_SCRIPT = 20_000

_RUNS = ("", "module", "text/javascript", "application/javascript", "text/babel")
_BYSTANDER = re.compile(r"analytics|googletagmanager|gtag|plausible|matomo|hotjar|beacon|adsbygoogle|fbevents")
_REDIRECT = re.compile(r"\blocation(?:\.href)?\s*=[^=]|\blocation\.(?:replace|assign|reload)\(|\.submit\(\)")
_WRITES = re.compile(
    r"innerHTML|outerHTML|textContent|innerText|\.(?:append|prepend|html\(|text\(|load\(|mount\(|render\()|insertAdjacent"
    r"|replaceChildren|replaceWith|insertRow|insertBefore|createRoot|attachShadow|document\.write"
)
_SELECTED = re.compile(r"""getElementById\(\s*["'`]([\w-]+)|["'`]#([\w-]+)""")
_LOADING = re.compile(
    r"(?:(?:loading|fetching|retrieving|lade|wird geladen|chargement|cargando|caricamento|carregando|laden|загрузка)\b"
    r"(?:[^.…!?]{0,40}(?:\.\.\.|…)(?: ?please wait\W*)?|(?: \w+)?\W{0,2})|please wait\b.{0,40}|(?:読み込み中|加载中).{0,4}"
    r"|[\w ]{1,30} (?:loading|werden geladen|wird geladen)(?:\.\.\.|…))",
    re.I,
)
_LOADING_HINTS = ("loading", "fetching", "retrieving", "lade", "chargement", "cargando", "caricamento", "carregando",
                  "загрузка", "please wait", "読み込み中", "加载中")  # fmt: skip
_WANTS_SCRIPTS = re.compile(
    r"(?:enable|activate|turn on|requires?|needs?) javascript|javascript (?:is )?(?:required|disabled|must be)"
)
_TEMPLATE = re.compile(r"\{\{ ?[\w$][\w$.|()\[\] ]{0,60}\}\}")
_SKELETON = re.compile(r"skeleton|shimmer|animate-pulse|placeholder-glow|spinner|^(?:loader|loading)$", re.I)
_MOUNT = re.compile(r"(?:.*[-_])?(?:app|root|mount|__next|__nuxt|___gatsby|swagger-ui|redoc)", re.I)
_DATA = re.compile(
    r"(?:^|[-_ ])(?:pric(?:e|es|ing)|plans|products|results|listings?|jobs|table|catalog|regions)(?:$|[-_ ])", re.I
)
_ASIDE = re.compile(
    r"\bads?\b|ad[-_]|advert|gpt|banner|comment|disqus|share|social|related|recommend|newsletter|subscri|modal|popup|cookie"
    r"|consent|chat|cart|search|menu|nav|footer|header|sidebar|toast|tooltip|overlay|error|message|captcha|video|player|review"
    r"|toc\b|fb-root|portal|recent",
    re.I,
)
_BOUND = "[x-text], [x-html], [v-text], [v-html], [v-for], [ng-bind], [ng-repeat], [data-bind^=text], [hx-trigger*=load], [hx-trigger*=revealed], turbo-frame[src], include-fragment[src]"
_HOLDERS = (
    "div",
    "section",
    "main",
    "article",
    "ul",
    "ol",
    "dl",
    "tbody",
    "table",
    "span",
    "p",
    "td",
    "b",
    "strong",
    "dd",
)
_HEADINGS = ("h1", "h2", "h3", "h4")
_ELSEWHERE = f"{CHROME}, form, button, a, dialog, [role=dialog], pre, code, figure, picture"


@dataclass(frozen=True, slots=True)
class Scripts:
    """What the page would run, noted before scripts are taken out of the tree."""

    external: bool
    inline: str
    # Where React left a part to the browser, or a script writes in its own place.
    gaps: list[Element]
    empty: list[Element]

    @classmethod
    def of(cls, doc: Document) -> Self:
        external = doc.select_one("body[onload]") is not None
        inline: list[str] = []
        gaps = [each.parent for each in doc.select("template[data-dgst]")]
        for script in doc.select("script"):
            if (script.attr("type") or "").lower() not in _RUNS:
                continue
            if source := script.attr("src"):
                external = external or not _BYSTANDER.search(source)
            elif len(code := script.text) > _OWN_SCRIPT or "import" in code:
                external = True
            if not source and len(code) <= _OWN_SCRIPT:
                inline.append(code)
                if "document.write" in code and "<scr" not in code:
                    gaps.append(script.parent)
        # Only now can an element that waits for content be told from one that held an icon or hidden text.
        empty = [each for each in doc.iter_elements(_HOLDERS) if len(each) < 2 and _is_blank(each)]
        return cls(external, "\n".join(inline), [each for each in gaps if isinstance(each, Element)], empty)


def _is_blank(element: Element) -> bool:
    return not len(element) or (not isinstance(element[0], Element) and not element.text.strip())


def render_reason(shown: Shown, scripts: Scripts, wall: Wall | None, url: str, *, rendered: bool) -> str | None:
    if rendered:
        if not shown.text and not shown.region.select_one("img") and not shown.body.text.strip():
            return "the page is empty"
        return "the page is still loading" if _LOADING.fullmatch(shown.text) else None
    scripted = scripts.external or bool(scripts.inline.strip())
    if wall and (wall.kind == "consent" or (wall.kind == "bot" and scripted)):
        return f"a {wall.kind} wall stands in place of the content"
    if wall:
        return None
    if _frames(shown, url):
        return "part of the content is in a frame"
    return next(_signs(shown, scripts), None) if scripted else None


def _signs(shown: Shown, scripts: Scripts) -> Iterator[str]:
    size = len(shown.text)
    thin = size < _THIN
    writes = _WRITES.search(scripts.inline) is not None
    draws = scripts.external or writes
    if size < 4 * _EMPTY and _REDIRECT.search(scripts.inline):
        yield "a script redirects the page"
    if size < _EMPTY and (draws or not size or "createElement" in scripts.inline):
        yield "the page is an empty shell"
    lower = shown.text.lower()
    if thin and _WANTS_SCRIPTS.search(lower):
        yield "the page asks for JavaScript"
    if any(hint in lower for hint in _LOADING_HINTS) and any(
        _in_content(each, shown) for each in _notices(shown, _LOADING)
    ):
        yield "a placeholder says that content is loading"
    if "{{" in lower and any(_in_content(each, shown) and _is_compiled(each, thin) for each in _templates(shown)):
        yield "the text has unfilled template fields"
    if any(_in_content(each, shown) and (thin or not each.text.strip()) for each in shown.region.select(_BOUND)):
        yield "a script fills in part of the content"
    if any(_in_content(each, shown) and (thin or not each.text.strip()) for each in scripts.gaps):
        yield "a script fills in part of the content"
    skeletons = shown.classes.containing(
        "skeleton", "shimmer", "pulse", "placeholder", "spinner", "load", where=_SKELETON
    )
    skeletons += shown.region.select("[aria-busy=true], [role=progressbar]:not([aria-valuenow])")
    waiting = [
        each for each in skeletons if not each.text.strip() and _in_content(each, shown) and not each.select_one("img")
    ]
    if waiting and (thin or any(map(_ends_section, waiting))):
        yield "a placeholder stands where content will load"
    if draws and any(_awaits_content(each, shown, scripts, thin) for each in _candidates(shown, scripts, writes, thin)):
        yield "an empty element waits for a script to fill it"
    if (thin or "customElements.define" in scripts.inline) and draws and _undefined_elements(shown):
        yield "the content is drawn by custom elements"
    if (
        thin
        and writes
        and re.search(r"fetch\(|XMLHttpRequest|\$\.(?:get|ajax)|IntersectionObserver|['\"]scroll['\"]", scripts.inline)
    ):
        yield "a script loads more content"


def _in_content(element: Element, shown: Shown) -> bool:
    if element != shown.region and shown.region not in element.ancestors:
        return False
    if element.closest(_ELSEWHERE):
        return False
    near = [each for each in (element, *islice(element.ancestors, 3)) if isinstance(each, Element)]
    inside = near[: near.index(shown.region)] if shown.region in near else near
    return not any(_ASIDE.search(f"{each.attr('id', '')} {each.attr('class', '')}"[:200]) for each in inside)


def _notices(shown: Shown, pattern: re.Pattern[str]) -> Iterator[Element]:
    """Elements whose whole text is a short notice."""
    for node in shown.region.descendants:
        if type(node) is Text and 2 < len(text := node.data.strip()) < 70 and pattern.fullmatch(text):
            parent = node.parent
            if isinstance(parent, Element) and len(parent) < 6 and parent.text.strip() == text:
                # "Loading data" may be a heading or a list item, but not with trailing dots.
                if text.endswith(("...", "…")) or (parent.tag in ("div", "p", "span") and not parent.closest("li, td")):
                    yield parent


def _templates(shown: Shown) -> Iterator[Element]:
    for node in shown.region.descendants:
        if type(node) is Text and _TEMPLATE.search(node.data) and isinstance(node.parent, Element):
            yield node.parent


def _is_compiled(element: Element, thin: bool) -> bool:
    """Long pages that show template fields are mostly writing about templates."""
    return thin or element.closest("#app, [ng-app], [v-cloak], [v-scope], td") is not None


def _candidates(shown: Shown, scripts: Scripts, writes: bool, thin: bool) -> Iterator[tuple[Element, bool]]:
    """Empty elements, and whether the page's own script names them."""
    named = {name for pair in _SELECTED.findall(scripts.inline) for name in pair} if writes else set()
    for element in scripts.empty:
        if len(element.attrs) or element.tag in ("tbody", "ul", "td"):
            yield element, (element.attr("id") or None) in named


def _awaits_content(candidate: tuple[Element, bool], shown: Shown, scripts: Scripts, thin: bool) -> bool:
    element, named = candidate
    identifier = element.attr("id") or ""
    if element.tag in ("span", "b", "strong", "p", "td") and not named:
        # An empty span with an id is usually the target of a link.
        likely = thin and bool(_DATA.search(_label(element)))
    elif named or element.tag == "tbody" or _MOUNT.fullmatch(identifier):
        likely = True
    elif thin:
        marked = bool(identifier) or any(name.startswith("data-") for name in element.attrs)
        likely = marked or element.tag in ("ul", "ol") or bool(_DATA.search(_label(element))) or _ends_section(element)
    else:
        likely = bool(identifier) and (bool(_DATA.search(identifier)) or _ends_section(element))
    return likely and _in_content(element, shown)


def _label(element: Element) -> str:
    return " ".join([element.attr("id") or "", element.attr("class") or "", *element.attrs])


def _ends_section(element: Element) -> bool:
    """Whether this is all that stands under a heading."""
    for holder in (element, *islice(element.ancestors, 2)):
        if holder.text.strip():
            return False
        before = next((each for each in islice(holder.previous_siblings, 4) if isinstance(each, Element)), None)
        after = next(
            (each for each in islice(holder.next_siblings, 4) if isinstance(each, Element) or each.text.strip()), None
        )
        if before and before.tag in _HEADINGS:
            return after is None or (isinstance(after, Element) and after.tag in _HEADINGS)
    return False


def _undefined_elements(shown: Shown) -> bool:
    return any(
        "-" in each.tag
        and each.tag != "tex-math"
        and (not each.text.strip() or each.select_one("[slot]"))
        and _in_content(each, shown)
        for each in shown.region.iter_elements()
    )


def _frames(shown: Shown, url: str) -> bool:
    if shown.body.tag == "frameset":
        return True
    origin = "/".join(url.split("/", 3)[:3]) + "/"
    for frame in shown.region.select("iframe"):
        size = frame.attr("height") or frame.attr("width") or ""
        source = frame.attr("src") or ""
        own = source.startswith(origin) or "srcdoc" in frame.attrs
        whole_page = len(shown.text) < _EMPTY and source.startswith("http")
        if (own or whole_page) and size not in ("0", "1") and _in_content(frame, shown):
            return True
    return False
