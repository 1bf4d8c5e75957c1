"""Places in an otherwise readable page that a script is going to fill."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from turbohtml import Element, Node, Text

from browsergate.content.js_detection.scripts import Scripts
from browsergate.content.normalize.maths import TEX
from browsergate.content.patterns import lazy_compile
from browsergate.content.visible_text import CHROME, VisibleText

_WAITING = (
    *("loading", "fetching", "retrieving", "please wait", "geladen", "chargement", "cargando", "caricamento"),
    *("carregando", "загрузка", "読み込み中", "加载中"),
)
_ANY_WAITING = "|".join(_WAITING)
# With dots it may say what it waits for. Without them, more than a word or two makes it a sentence about loading.
LOADING = lazy_compile(
    rf"[\w ,]{{0,30}}(?:{_ANY_WAITING})[^.…!?]{{0,40}}(?:\.\.\.|…)(?: ?please wait\W*)?"
    rf"|(?:{_ANY_WAITING})(?:,? \w+){{0,2}}\W{{0,2}}",
    re.I,
)
_FIELD = lazy_compile(r"\{\{ ?[\w$][\w$.|()\[\] ]{0,60}\}\}")
_SKELETON = lazy_compile(r"skeleton|shimmer|animate-(?:pulse|spin)|placeholder-glow|spinner|^(?:loader|loading)$", re.I)
_MOUNT = lazy_compile(r"(?:.*[-_])?(?:app|root|mount|next|nuxt|gatsby|swagger-ui|redoc)", re.I)
_DATA = lazy_compile(r"(?:\b|_)(?:pric(?:e|es|ing)|plans|products|results|listings?|jobs|table|catalog)(?:\b|_)", re.I)
_PERIPHERAL = lazy_compile(
    r"\bads?\b|advert|gpt|banner|comment|disqus|share|social|related|recommend|newsletter|subscri|modal|popup|cookie"
    r"|consent|chat\b|cart|search|menu|\bnav|footer|header|sidebar|toast|tooltip|overlay|error|captcha|video|player"
    r"|review|toc\b|fb-root|portal|recent",
    re.I,
)
_FIXTURE = lazy_compile(
    r"notice|notif|alert|flash|popover|progress|pixel|anchor|background|shadow|indicator|scroller|image|img|signup"
    r"|(?<![a-z])form(?![a-z])|analytics|button",
    re.I,
)
_CLOSED = "[aria-hidden=true], [data-state=closed], [data-state=inactive], [data-bg]"
_BOUND = (
    "[x-text], [x-html], [v-text], [v-html], [v-for], [ng-bind], [ng-repeat], [hx-trigger*=load],"
    " [hx-trigger*=revealed], turbo-frame[src], include-fragment[src]"
)
_OUTSIDE_CONTENT = f"{CHROME}, dialog, [role=dialog], pre, code, figure, picture"
_HEADINGS = ("h1", "h2", "h3", "h4")
_INLINE = ("span", "b", "strong", "p", "td")
_NOTICE_LENGTH = 90
_NO_VALUE = " \xa0-–—.…$€£"


def first_gap(shown: VisibleText, scripts: Scripts) -> str | None:
    signs = {
        "a placeholder says that content is loading": _notices(shown),
        "the text has unfilled template fields": _fields(shown),
        "a script fills in part of the content": _bound(shown, scripts),
        "a placeholder stands where content will load": _skeletons(shown),
        "an empty element waits for a script to fill it": _mounts(shown, scripts),
        "a stand-in waits for a script to replace it": _stand_ins(shown, scripts),
        "the content is drawn by custom elements": _custom_elements(shown, scripts),
        "a heading has nothing under it": _bare_headings(shown, scripts),
    }
    return next((reason for reason, found in signs.items() if any(in_content(each, shown) for each in found)), None)


def in_content(element: Element, shown: VisibleText, *, forms: bool = False) -> bool:
    """Whether an element is in the main content, outside comments, adverts, menus and, unless `forms`, forms."""
    path = [element, *element.ancestors]
    if shown.region not in path:
        return False
    near = (each for each in path[: min(4, path.index(shown.region))] if isinstance(each, Element))
    names = " ".join(f"{each.attr('id', '')} {each.attr('class', '')}"[:200] for each in near)
    outside = element.closest(_OUTSIDE_CONTENT) or (not forms and element.closest("form:not(body > form), button, a"))
    return not outside and not _PERIPHERAL.search(names)


def _texts_with(part: str, shown: VisibleText) -> Iterator[tuple[str, Element]]:
    for parent in shown.region.xpath_iter("descendant-or-self::*[text()[contains(., $part)]]", part=part):
        if isinstance(parent, Element):
            yield from ((node.data.strip(), parent) for node in parent if type(node) is Text and part in node.data)


def _notices(shown: VisibleText) -> Iterator[Element]:
    lower = shown.text.lower()
    # Leaving out the first letter finds a word with a capital too.
    parts = [part for word in _WAITING if word in lower for part in (word.split()[0][1:], word.upper())]
    parts = [part for part in parts if part in shown.text]
    strings = [text for text in shown.region.stripped_strings if len(text) < _NOTICE_LENGTH] if parts else []
    notices = {text for part in parts for text in strings if part in text and LOADING.fullmatch(text)}
    # Finding the element of a text is slow, so it is done only for words that stand in a notice.
    telling = (part for part in parts if any(part in text for text in notices))
    for text, parent in (found for part in telling for found in _texts_with(part, shown)):
        if text in notices:
            # "Loading data" may be a heading or an item of a list.
            plain = parent.tag in ("div", "p", "span", "main") and not parent.closest("li, td, h1, h2, h3, h4")
            if text.endswith(("...", "…")) or (plain and not any(islice(parent.stripped_strings, 1, 2))):
                yield parent


def _fields(shown: VisibleText) -> Iterator[Element]:
    for text, parent in _texts_with("{{", shown) if "{{" in shown.text else ():
        # A long page that shows template fields is usually writing about templates.
        if _FIELD.search(text) and (shown.thin or parent.closest("#app, [ng-app], [v-cloak], [v-scope]")):
            yield parent


def _bound(shown: VisibleText, scripts: Scripts) -> Iterator[Element]:
    return (each for each in (*shown.region.select(_BOUND), *scripts.deferred) if shown.thin or _is_silent(each))


def _skeletons(shown: VisibleText) -> Iterator[Element]:
    named = shown.classes.containing("skeleton", "shimmer", "animate", "placeholder", "spin", "load", where=_SKELETON)
    for each in (*named, *shown.region.select("[aria-busy=true], [role=progressbar]:not([aria-valuenow])")):
        if (shown.thin and len(each.text.strip()) < _NOTICE_LENGTH) or _fills_section(each):
            yield each


def _mounts(shown: VisibleText, scripts: Scripts) -> Iterator[Element]:
    for element in scripts.blank if scripts.draws else ():
        if element.tag in ("tbody", "main") or (
            (_is_target(element, scripts) or _invites_content(element, thin=shown.thin)) and not _is_fixture(element)
        ):
            yield element


def _is_fixture(empty: Element) -> bool:
    """Whether this is a slot for a notice, an ornament or a closed panel, which stays empty in a browser too."""
    label = f"{empty.attr('id', '')} {empty.attr('class', '')}"
    return empty.matches(_CLOSED) or (_FIXTURE.search(label) is not None and not _DATA.search(label))


def _invites_content(empty: Element, *, thin: bool) -> bool:
    identifier = empty.attr("id") or ""
    if empty.tag in _INLINE:
        # An empty span with an id is usually the target of a link.
        return thin and _DATA.search(_label(empty)) is not None
    if not thin:
        return bool(identifier and (_MOUNT.fullmatch(identifier) or _DATA.search(identifier) or _fills_section(empty)))
    label = _label(empty)
    # Blank lines are what a server's template leaves when it has no items to list.
    if empty.text.count("\n") > 1 and not (_MOUNT.fullmatch(identifier) or _DATA.search(label)):
        return False
    is_list = empty.tag in ("ul", "ol", "table")
    return bool(identifier or is_list or "data-" in label or _DATA.search(label) or _fills_section(empty))


def _stand_ins(shown: VisibleText, scripts: Scripts) -> Iterator[Element]:
    """A dash where a value will go, or the line that a mount point shows until it is taken over."""
    if not scripts.draws or not (shown.thin or scripts.summary.targets):
        return
    for element in shown.region.select("[id], [class*=price]"):
        if len(element) > 3 or not 0 < len(text := element.text.strip()) < _NOTICE_LENGTH:
            continue
        dash = not text.strip(_NO_VALUE)
        if _is_target(element, scripts):
            if shown.thin or dash:
                yield element
        elif shown.thin and (_MOUNT.fullmatch(element.attr("id") or "") or (dash and text.strip("$€£"))):
            yield element


def _custom_elements(shown: VisibleText, scripts: Scripts) -> Iterator[Element]:
    if not scripts.draws:
        return
    if not shown.thin and "customElements.define" not in scripts.inline:
        yield from (each for each in scripts.blank if "-" in each.tag and _fills_section(each))
        return
    for each in shown.region.iter_elements():
        if (
            "-" in each.tag
            and each.tag != TEX
            and (_is_silent(each) or each.select_one("[slot]") or each.tag in scripts.inline)
        ):
            yield each


def _bare_headings(shown: VisibleText, scripts: Scripts) -> Iterator[Element]:
    if shown.thin and scripts.draws:
        for heading in shown.region.select("h2, h3"):
            after = _nearest(heading.next_siblings)
            follows_text = isinstance(before := _nearest(heading.previous_siblings), Element) and before.tag == "p"
            if follows_text and (after is None or (isinstance(after, Element) and after.tag == heading.tag)):
                yield heading


def _is_silent(node: Node) -> bool:
    return next(node.stripped_strings, None) is None


def _label(element: Element) -> str:
    return " ".join([element.attr("id") or "", element.attr("class") or "", *element.attrs])


def _is_target(element: Element, scripts: Scripts) -> bool:
    if not scripts.summary.targets or not (attributes := element.attrs):
        return False
    names = [f"#{element.attr('id')}", *(f".{name}" for name in (element.attr("class") or "").split())]
    return not scripts.summary.targets.isdisjoint(
        [*names, *(f"[{name}" for name in attributes if name.startswith("data-"))]
    )


def _fills_section(element: Element) -> bool:
    """Whether this, saying nothing, is all that stands under a heading."""
    for holder in (element, *islice(element.ancestors, 2)):
        before, after = _nearest(holder.previous_siblings), _nearest(holder.next_siblings)
        if isinstance(before, Element) and before.tag in _HEADINGS:
            return _is_silent(holder) and (after is None or (isinstance(after, Element) and after.tag in _HEADINGS))
    return False


def _nearest(siblings: Iterable[Node]) -> Node | None:
    return next((each for each in islice(siblings, 4) if isinstance(each, Element) or each.text.strip()), None)
