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


def spell_generated(body: Element, cascade: Cascade, *, rendered: bool) -> list[str]:
    """Writes each text into a span with its pseudo-element's style, and returns a note if counters were left out."""
    spans = [(span, span.parent) for span in body.select("[data-generated]")] if rendered else []
    for pseudo in PSEUDO_ELEMENTS:
        for holder in cascade.affected(pseudo):
            declared = (":".join(each) for each in cascade.style(holder, pseudo).items() if each[0] not in _MOTION)
            span = Element("span", {"style": ";".join(declared)})
            holder.insert(0 if pseudo == "::before" else len(holder), span)
            spans.append((span, holder))
    has_counter = False
    for span, element in spans:
        if isinstance(element, Element) and not element.closest("pre, code, img, input"):
            style, own = cascade.style(span), element.text.strip()
            font = style.get("font-family") or style.get("font-size") or cascade.style(element).get("font-family", "")
            text = generated_text(content := style.get("content", ""), element.attr)
            whole = own + text if span.previous_sibling is not None else text + own
            says = _WORDS.search(text) or (text and element.tag != "li" and _SIGNED_NUMBER.fullmatch(whole))
            if "counter" in content:
                has_counter |= bool(own) and ("counters(" in content or not element.matches("ol > li"))
            elif says and not _ICON_FONT.search(font) and text.strip() != own and (len(text) < 3 or text not in own):
                span.text = f" {text} " if text[0].isalpha() or text[0] == "(" else text
        if not len(span):
            span.extract()
    return ["Numbers that the page's style sheet counts out, such as those of sections, were left out."] * has_counter
