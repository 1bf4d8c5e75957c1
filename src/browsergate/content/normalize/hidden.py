"""Text that nobody sees is dropped, since injected instructions sit there. What a control unfolds is kept."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from itertools import islice

from turbohtml import Element

from browsergate.content.class_index import ClassIndex
from browsergate.content.css.cascade import Cascade
from browsergate.content.css.unseen import UnseenText
from browsergate.content.normalize.links import PERMALINK_MARKS
from browsergate.content.normalize.parsing import text_length
from browsergate.content.patterns import lazy_compile
from browsergate.content.visible_text import ancestors_of

_HIDING_CLASSES = ("hidden", "hide", "d-none", "is-hidden", "u-hidden", "invisible", "w-condition-invisible")
_HIDDEN_ON_DESKTOP = ("sm:hidden", "md:hidden", "lg:hidden", "d-sm-none", "d-md-none", "d-lg-none", "visible-xs")
_SHOWN_AT_SOME_WIDTH = lazy_compile(
    r"(?<!max-)(?:sm|md|lg|xl):!?(?:block|flex|grid|inline|table|contents|visible)|d-\w\w-(?!none)"
)
_SCREEN_READER_CLASSES = ("sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only")
_MAX_LABEL_LENGTH = 40
# Hiding this many characters, if they are also a third of the page, is more likely a wait for a script.
_MUCH_TEXT = 1_000
_MIN_PANEL_LENGTH = 80
UNDECIDED = "only a browser can tell what its style sheets hide"

_TARGET_ATTRIBUTES = ("aria-controls", "data-target", "data-bs-target", "data-tab", "href")
_CONTROLS = "[aria-controls], [data-target], [data-bs-target], [data-tab]"
_QUOTED_NAME = lazy_compile(r"""["']#?([\w-]+)["']""")
_PERIOD = lazy_compile(r"month|year|annual", re.I)
_RATE = lazy_compile(r"\d.{0,30}(?:/ ?(?:mo|yr)|month|year|annual)", re.I | re.S)
_RATE_LENGTH = 120
_FOLD = lazy_compile(r"accordion|collaps|faq|answer|toggle|expand|spoiler|(?:\b|_)tabs?(?:\b|_|pan|cont|item)", re.I)
_TOGGLE = "[aria-expanded], button, summary, dt, h2, h3, h4, h5, h6, [onclick], [role=button], [role=tab]"
_CONTROL = "button, [onclick], [role=button], [class*=question]"
_OFFERS_MORE = lazy_compile(r"\b(?:(?:read|show|see|view) (?:\w+ )?(?:more|details|full)|expand)\b", re.I)
_MAX_OPENER_LENGTH = 150
_OVERLAY = "dialog, [role=dialog], [role=alertdialog], [role=menu], [role=tooltip], [role=listbox]"
_NOT_CONTENT = (
    f"nav, header, footer, aside, form, [role=navigation], {_OVERLAY}, [class*=modal], [class*=cookie], [id*=cookie]"
)


def drop_hidden(
    body: Element, classes: ClassIndex, cascade: Cascade, *, rendered: bool, scripted: bool
) -> tuple[str | None, int]:
    """Returns why only a browser can tell what is hidden, if so, and how much running text went, if that is much."""
    labels = classes.named(*_SCREEN_READER_CLASSES)
    marked = body.select("[hidden], dialog:not([open])")
    if cascade.complete:
        # A browser hides these only as long as no rule gives them a display of their own.
        marked += body.select("[popover]")
        marked = [each for each in marked if _has_no_display(each, cascade)]
    unseen, spoken = UnseenText(body, cascade, rendered=rendered, scripted=scripted), set(labels)
    suspects = (each for each in unseen.suspects() if each not in spoken and not _is_permalink(each))
    styled = [part for each in suspects for part in unseen.within(each)]
    hidden = dict.fromkeys([*marked, *styled, *(() if rendered else _hidden_by_name(classes, cascade))])
    undecided = (each for each in unseen.undecided if text_length(each) > _MAX_LABEL_LENGTH)
    doubt, characters = UNDECIDED if any(not each.closest(_NOT_CONTENT) for each in undecided) else None, 0
    if hidden:
        targets = _control_targets(body) if any(each.attr("id") for each in hidden) else set()
        around_title = set() if rendered or all(len(each.text) < _MUCH_TEXT for each in hidden) else _around_title(body)
        kept = {each for each in hidden if _unfolds(each, targets) or _is_panel(each, hidden, cascade)}
        for element in kept:
            element.attrs.pop("hidden", None)
        if waiting := {each for each in hidden if each in around_title and _is_much(text_length(each), body)} - kept:
            kept |= waiting
            doubt = "the page is hidden until a script runs" if scripted else doubt
        gone = [each for each in hidden if each not in kept]
        characters = _prose_length(gone, body)
        by_style = _prose_length([each for each in styled if each not in kept], body) if characters else 0
        if scripted and not (doubt or rendered) and _is_much(by_style, body):
            doubt = "a style hides much of the page, which a script may show"
        for element in gone:
            _drop(element)
    for element in labels:
        # For screen readers a short label stands in for an icon, or for a price drawn in pieces.
        text = element.text.strip()
        if len(text) > _MAX_LABEL_LENGTH or not (any(map(str.isdigit, text)) or element.closest("td, th, [role=cell]")):
            control = element.closest("a, button") if len(text) <= _MAX_LABEL_LENGTH else None
            if control and control != element and control.text.strip() == text:
                control.attrs.setdefault("aria-label", text)
            _drop(element)
    return doubt, characters


def _has_no_display(element: Element, cascade: Cascade) -> bool:
    return cascade.style(element).get("display", "none") == "none" or element.matches(_OVERLAY)


def _is_much(length: int, body: Element) -> bool:
    return length > _MUCH_TEXT and length > text_length(body) / 3


def _around_title(body: Element) -> set[object]:
    """The ancestors of the page's title, or else its main landmark. Some pages hide one until a script has run."""
    titles = body.select("h1") or body.select("main > :first-child")[:1]
    return ancestors_of(titles) if len(titles) <= 2 else set()


def _prose_length(elements: list[Element], body: Element) -> int:
    """How much running text the elements hold that is neither in menus and dialogs nor repeated elsewhere."""
    holders = [each for each in elements if len(each.text) > _MIN_PANEL_LENGTH and not each.closest(_NOT_CONTENT)]
    prose = {text for each in holders for text in each.stripped_strings if len(text) > _MIN_PANEL_LENGTH}
    counts = Counter(body.stripped_strings if sum(map(len, prose)) > _MUCH_TEXT else ())
    length = sum(len(text) for text in prose if counts[text] == 1)
    return length if length > _MUCH_TEXT else 0


def _drop(element: Element) -> None:
    """Removes an element, and empties it so that the class index no longer leads to its text."""
    element.clear()
    # Without its cell, the rest of the row would move under the wrong headings.
    if element.tag not in ("td", "th"):
        element.extract()


def _is_permalink(element: Element) -> bool:
    """Manuals hide one of these beside every heading. `tidy_links` removes them whatever their style."""
    return element.tag == "a" and element.text.strip() in PERMALINK_MARKS and not element.select_one("img")


def _hidden_by_name(classes: ClassIndex, cascade: Cascade) -> Iterator[Element]:
    """Elements with a class that usually hides, where no known rule says what that class does."""
    yield from classes.named(*_HIDDEN_ON_DESKTOP)
    for element in classes.named(*_HIDING_CLASSES):
        if not _SHOWN_AT_SOME_WIDTH.search(element.attr("class") or "") and (
            cascade.style(element).get("display", "none") == "none" or not any(map(cascade.defines, _HIDING_CLASSES))
        ):
            yield element


def _is_panel(element: Element, hidden: Container[Element], cascade: Cascade) -> bool:
    """Whether this is one of a set of panels or slides, of which a class such as `active` shows one at a time."""
    names = set((element.attr("class") or "").split())
    if not any(map(cascade.defines, names)) or len(element.text.strip()) < _MIN_PANEL_LENGTH:
        return False
    siblings = [*islice(element.previous_siblings, 40), *islice(element.next_siblings, 40)]
    return any(
        isinstance(each, Element) and each not in hidden and names < set((each.attr("class") or "").split())
        for each in siblings
    )


def _control_targets(body: Element) -> set[str]:
    """The ids that the page's controls and links refer to."""
    handlers = " ".join(control.attr("onclick") or "" for control in body.select("[onclick]"))
    named = [control.attr(name) or "" for control in body.select(_CONTROLS) for name in _TARGET_ATTRIBUTES]
    named += [link.attr("href") or "" for link in body.select('a[href^="#"]')]
    return {*_QUOTED_NAME.findall(handlers), *" ".join(named).replace("#", "").split()}


def _unfolds(element: Element, targets: set[str]) -> bool:
    """Whether a tab, accordion or disclosure on the page shows this element."""
    if element.matches(_OVERLAY):
        return False
    if element.attr("role") == "tabpanel" or element.attr("hidden") == "until-found":
        return True
    if (element.attr("id") or None) in targets:
        return True
    # The price that a monthly or yearly switch brings up, if it says which it is.
    if _PERIOD.search(str(element.attrs.copy())) and len(text := element.text.strip()) < _RATE_LENGTH:
        return _RATE.search(text) is not None
    parent = element.parent
    if not isinstance(parent, Element):
        return False
    if parent.tag == "details" and "open" not in parent.attrs and "hidden" in element.attrs:
        return True
    before = next((each for each in islice(element.previous_siblings, 4) if isinstance(each, Element)), None)
    if before and (before.attr("aria-expanded") == "false" or _holds_toggle(before)):
        return True
    if _FOLD.search(f"{element.attr('class', '')} {element.attr('data-testid', '')}"):
        return True
    if before is None:
        return False
    if _is_opener(before):
        return True
    folds = _FOLD.search(f"{parent.attr('class', '')} {before.attr('class', '')}") is not None
    return folds and (before.matches(_TOGGLE) or _asks(before))


def _is_opener(element: Element) -> bool:
    """Whether this is a question that stands alone, or a control that offers more."""
    text = " ".join(element.text[:1000].split())
    if len(text) > _MAX_OPENER_LENGTH:
        return _asks(element) and element.matches("button, [onclick], [class*=question]")
    is_control = element.matches(_CONTROL) or element.select_one(_CONTROL) is not None
    return (_asks(element) and (is_control or element.tag != "p")) or (
        is_control and _OFFERS_MORE.search(text) is not None
    )


def _asks(element: Element) -> bool:
    return next(element.stripped_strings, "").endswith(("?", "？"))


def _holds_toggle(element: Element) -> bool:
    return element.tag in ("h2", "h3", "h4", "dt") and element.select_one("button") is not None
