"""Text that a style sheet generates before or after an element, such as a currency sign or "Sold out"."""

import re

from turbohtml import Element

from browsergate.content.css.cascade import Cascade
from browsergate.content.css.rules import PSEUDO_ELEMENTS
from browsergate.content.css.values import generated_text
from browsergate.content.patterns import lazy_compile

_ICON_FONT = lazy_compile(r"ico|symbol|awesome|glyph|modules|commerce|star", re.I)
_WORDS = lazy_compile(r"[^\W_]{2}|[$€£¥₹₽₩%✓✔✗✘]")
# A sign or a single letter means something only beside a number.
_SIGNED_NUMBER = lazy_compile(r"[-−+]\W?\d[\d.,]*+.{0,4}|.{0,20}\d ?\w")
# With a transition, what is transparent would pass for text about to fade in. Here it is a tooltip.
_MOTION = ("transition", "transform", "animation")


def spell_generated(body: Element, cascade: Cascade, *, rendered: bool) -> bool:
    """Writes the text into a span with its pseudo-element's style, and returns whether a counter was left out."""
    spans = body.select("[data-generated]") if rendered else []
    for pseudo in PSEUDO_ELEMENTS:
        for element in cascade.affected(pseudo):
            style = ";".join(
                ":".join(each) for each in cascade.style(element, pseudo).items() if each[0] not in _MOTION
            )
            spans.append(Element("span", {"style": style}))
            element.insert(0 if pseudo == "::before" else len(element), spans[-1])
    has_counter = False
    for span in spans:
        if not isinstance(element := span.parent, Element):
            continue
        style, own = cascade.style(span), element.text.strip()
        content = style.get("content", "")
        text, is_first = generated_text(content, element.attr), span.previous_sibling is None
        font = style.get("font-family") or style.get("font-size") or cascade.style(element).get("font-family", "")
        says = _WORDS.search(text) or (
            element.tag != "li" and _SIGNED_NUMBER.fullmatch(text + own if is_first else own + text)
        )
        if element.closest("pre, code, img, input") or _ICON_FONT.search(font):
            span.extract()
        elif "counter" in content:
            has_counter |= bool(own) and ("counters(" in content or not element.matches("ol > li"))
            span.extract()
        elif says and not (len(text) > 1 and text.strip() in own) and text != own:
            span.text = f" {text} " if text[0].isalpha() or text[0] == "(" else text
        else:
            span.extract()
    return has_counter
