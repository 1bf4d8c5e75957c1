"""Places in an otherwise readable page that a script is going to fill."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from turbohtml import Element, Node, Text

from browsergate.content.js_detection.scripts import Scripts
from browsergate.content.normalize.maths import TEX
from browsergate.content.patterns import lazy_compile
from browsergate.content.visible_text import CHROME, VisibleText

_LOADING_WORDS = (
    *("loading", "fetching", "retrieving", "please wait", "geladen", "chargement", "cargando", "caricamento"),
    *("carregando", "загрузка", "読み込み中", "加载中"),
)
_LOADING_PREFIXES = frozenset(form(word[:3]) for word in _LOADING_WORDS for form in (str, str.title, str.upper))
_ANY_LOADING_WORD = "|".join(_LOADING_WORDS)
# With dots it may say what it waits for. Without them, more than a word or two makes it a sentence about loading.
LOADING = lazy_compile(
    rf"[\w ,]{{0,30}}(?:{_ANY_LOADING_WORD})[^.…!?]{{0,40}}(?:\.\.\.|…)(?: ?please wait\W*)?"
    rf"|(?:{_ANY_LOADING_WORD})(?:,? \w+){{0,2}}\W{{0,2}}",
    re.I,
)
_FIELD = lazy_compile(r"\{\{ ?[\w$][\w$.|()\[\] ]{0,60}\}\}")
_COUNTS_TO = ("count", "counter", "target", "to", "end", "stop", "number", "to-value", "purecounter-end")
_SKELETON = lazy_compile(r"skeleton|shimmer|animate-(?:pulse|spin)|placeholder-glow|spinner|^(?:loader|loading)$", re.I)
_MOUNT = lazy_compile(r"(?:.*[-_])?(?:app|root|mount|next|nuxt|gatsby|swagger-ui|redoc)", re.I)
_DATA_NAME = lazy_compile(
    r"(?:\b|_)(?:pric(?:e|es|ing)|plans|products|results|listings?|jobs|table|catalog)(?:\b|_)", re.I
)
_PERIPHERAL = lazy_compile(
    r"\bads?\b|advert|gpt|banner|comment|disqus|share|social|related|recommend|newsletter|subscri|modal|popup|cookie"
    r"|consent|chat\b|cart|search|menu|\bnav|footer|header|sidebar|toast|tooltip|overlay|error|captcha|video|player"
    r"|review|toc\b|fb-root|portal|recent|taboola|outbrain|yotpo|login|\b(?:cta|auth)\b",
    re.I,
)
_STAYS_EMPTY = lazy_compile(
    r"notice|notif|alert|flash|popover|progress|pixel|anchor|background|shadow|indicator|scroller|image|img|signup"
    r"|(?<![a-z])form(?![a-z])|analytics|button",
    re.I,
)
_CLOSED = "[aria-hidden=true], [data-state=closed], [data-state=inactive], [data-bg]"
_BOUND = (
    "[x-text], [x-html], [v-text], [v-html], [v-for], [ng-bind], [ng-repeat], [data-bind], [hx-trigger],"
    " turbo-frame[src], include-fragment[src]"
)
# htmx acts on these triggers without being asked.
_UNPROMPTED = lazy_compile(r"load|revealed|every")
_TEMPLATED = "#app, [ng-app], [v-cloak], [v-scope]"
_OUTSIDE_CONTENT = f"{CHROME}, dialog, [role=dialog], pre, code, figure, picture"
_HEADINGS = ("h1", "h2", "h3", "h4")
_INLINE = ("span", "b", "strong", "p", "td")
_MAX_NOTICE_LENGTH = 90
_NO_VALUE = " \xa0-–—.…$€£"


def bound_elements(shown: VisibleText) -> list[Element]:
    """The elements whose content a framework's attribute sets."""
    return [each for each in shown.region.select(_BOUND) if _UNPROMPTED.search(each.attr("hx-trigger") or "load")]


def first_gap(shown: VisibleText, scripts: Scripts, bound: list[Element]) -> str | None:
    signs = {
        "a placeholder says that content is loading": _loading_notices(shown),
        "the text has unfilled template fields": _template_fields(shown),
        "a script fills in part of the content": _unfilled(shown, [*bound, *scripts.deferred]),
        "a placeholder stands where content will load": _skeletons(shown),
        "an empty element waits for a script to fill it": _mount_points(shown, scripts),
        "a stand-in waits for a script to replace it": _placeholder_values(shown, scripts),
        "a number waits for a script to count it up": _counters(shown),
        "the content is drawn by custom elements": _custom_elements(shown, scripts),
        "a heading has nothing under it": _empty_sections(shown, scripts),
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


def _holders_of(texts: set[str], shown: VisibleText) -> Iterator[tuple[str, Element]]:
    """Each place where one of these pieces of text stands. The search is slow, so callers narrow the texts first."""
    for node in shown.region.descendants if texts else ():
        if type(node) is Text and (text := node.data.strip()) in texts and isinstance(node.parent, Element):
            yield text, node.parent


def _loading_notices(shown: VisibleText) -> Iterator[Element]:
    # A notice is short, and has dots or starts with its word. Either test costs less than searching all the text.
    likely = [text for text in shown.strings if text[:3] in _LOADING_PREFIXES or "..." in text or "…" in text]
    notices = {text for text in likely if len(text) < _MAX_NOTICE_LENGTH and LOADING.fullmatch(text)}
    for text, parent in _holders_of(notices, shown):
        # "Loading data" may be a heading or an item of a list.
        plain = parent.tag in ("div", "p", "span", "main") and not parent.closest("li, td, h1, h2, h3, h4, pre, code")
        if text.endswith(("...", "…")) or (plain and not any(islice(parent.stripped_strings, 1, 2))):
            yield parent


def _template_fields(shown: VisibleText) -> Iterator[Element]:
    fields = {text for text in shown.strings if _FIELD.search(text)} if "{{" in shown.text else set()
    # A long page that shows template fields is usually writing about templates.
    if fields and (shown.thin or shown.body.closest(_TEMPLATED) or shown.body.select_one(_TEMPLATED)):
        yield from (parent for _, parent in _holders_of(fields, shown) if shown.thin or parent.closest(_TEMPLATED))


def _unfilled(shown: VisibleText, bound: list[Element]) -> Iterator[Element]:
    for each in bound:
        # A slot for a validation message stays empty until a form is sent. Many libraries use `data-bind` for events.
        is_slot = "error" in (each.attr("x-text") or each.attr("v-text") or "") or "data-bind" in each.attrs
        if (shown.thin or _has_no_text(each)) and not is_slot:
            yield each


def _skeletons(shown: VisibleText) -> Iterator[Element]:
    named = shown.classes.containing("skeleton", "shimmer", "animate", "placeholder", "spin", "load", where=_SKELETON)
    for each in (*named, *shown.region.select("[aria-busy=true], [role=progressbar]:not([aria-valuenow])")):
        if (shown.thin and len(each.text.strip()) < _MAX_NOTICE_LENGTH) or _fills_section(each):
            yield each


def _mount_points(shown: VisibleText, scripts: Scripts) -> Iterator[Element]:
    for element in scripts.blank if scripts.draws else ():
        if element.tag in ("tbody", "main") or (
            (_is_target(element, scripts) or _expects_content(element, thin=shown.thin)) and not _stays_empty(element)
        ):
            yield element


def _stays_empty(empty: Element) -> bool:
    """Whether this is a slot for a notice, an ornament or a closed panel, which stays empty in a browser too."""
    label = f"{empty.attr('id', '')} {empty.attr('class', '')}"
    return empty.matches(_CLOSED) or (_STAYS_EMPTY.search(label) is not None and not _DATA_NAME.search(label))


def _expects_content(empty: Element, *, thin: bool) -> bool:
    identifier = empty.attr("id") or ""
    if empty.tag in _INLINE:
        # An empty span with an id is usually the target of a link.
        return thin and _DATA_NAME.search(_attribute_text(empty)) is not None
    if not thin:
        return bool(
            identifier and (_MOUNT.fullmatch(identifier) or _DATA_NAME.search(identifier) or _fills_section(empty))
        )
    label = _attribute_text(empty)
    # Blank lines are what a server's template leaves when it has no items to list.
    if empty.text.count("\n") > 1 and not (_MOUNT.fullmatch(identifier) or _DATA_NAME.search(label)):
        return False
    is_list = empty.tag in ("ul", "ol", "table")
    return bool(identifier or is_list or "data-" in label or _DATA_NAME.search(label) or _fills_section(empty))


def _placeholder_values(shown: VisibleText, scripts: Scripts) -> Iterator[Element]:
    """A dash where a value will go, or the line that a mount point shows until it is taken over."""
    for element in shown.region.select("[id], [class*=price]") if scripts.draws and shown.thin else ():
        if len(element) <= 3 and 0 < len(text := element.text.strip()) < _MAX_NOTICE_LENGTH:
            is_dash = not text.strip(_NO_VALUE) and text.strip("$€£")
            if is_dash or _is_target(element, scripts) or _MOUNT.fullmatch(element.attr("id") or ""):
                yield element


def _counters(shown: VisibleText) -> Iterator[Element]:
    if zeros := {"0", "0+", "0%"}.intersection(shown.strings):
        counters = shown.region.select(", ".join(f"[data-{name}]" for name in _COUNTS_TO))
        yield from (each for each in counters if each.text.strip() in zeros and "0" not in each.attrs.values())


def _custom_elements(shown: VisibleText, scripts: Scripts) -> Iterator[Element]:
    if not scripts.draws:
        return
    if not shown.thin and "customElements.define" not in scripts.inline:
        yield from (each for each in scripts.blank if "-" in each.tag and _fills_section(each))
        return
    for each in shown.region.iter_elements():
        if "-" in each.tag and each.tag != TEX:
            is_empty = _has_no_text(each) and not each.select_one("img")
            if is_empty or each.select_one("[slot]") or (scripts.writes and each.tag in scripts.inline):
                yield each


def _empty_sections(shown: VisibleText, scripts: Scripts) -> Iterator[Element]:
    if shown.thin and scripts.draws:
        for heading in shown.region.select("h2, h3"):
            after = _nearest_sibling(heading.next_siblings)
            follows_text = (
                isinstance(before := _nearest_sibling(heading.previous_siblings), Element) and before.tag == "p"
            )
            if follows_text and (after is None or (isinstance(after, Element) and after.tag == heading.tag)):
                yield heading


def _has_no_text(node: Node) -> bool:
    return next(node.stripped_strings, None) is None


def _attribute_text(element: Element) -> str:
    return " ".join([element.attr("id") or "", element.attr("class") or "", *element.attrs])


def names_of(element: Element) -> Iterator[str]:
    """The `#id`, `.class` and `[attribute` names by which a script could find an element."""
    if identifier := element.attr("id"):
        yield f"#{identifier}"
    yield from (f".{name}" for name in (element.attr("class") or "").split())
    yield from (f"[{name}" for name in element.attrs if name.startswith("data-") or name == "itemprop")


def _is_target(element: Element, scripts: Scripts) -> bool:
    return bool(scripts.targets) and not scripts.targets.isdisjoint(names_of(element))


def _fills_section(element: Element) -> bool:
    """Whether an element without text is all that stands under a heading."""
    for holder in (element, *islice(element.ancestors, 2)):
        before, after = _nearest_sibling(holder.previous_siblings), _nearest_sibling(holder.next_siblings)
        if isinstance(before, Element) and before.tag in _HEADINGS:
            return _has_no_text(holder) and (after is None or (isinstance(after, Element) and after.tag in _HEADINGS))
    return False


def _nearest_sibling(siblings: Iterable[Node]) -> Node | None:
    return next((each for each in islice(siblings, 4) if isinstance(each, Element) or each.text.strip()), None)
