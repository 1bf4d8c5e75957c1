"""What a page's scripts might do, noted before they are taken out of the tree."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, Self

from turbohtml import Document, Element

from browsergate.content.js_detection.summary import MAX_OWN_SCRIPT_LENGTH, WRITES, ScriptSummary
from browsergate.content.patterns import lazy_compile
from browsergate.content.urls import absolute

_EXECUTABLE_TYPES = ("", "module", "text/javascript", "application/javascript", "text/babel")
_TRACKER = lazy_compile(r"analytics|googletagmanager|gtag|plausible|matomo|hotjar|beacon|adsbygoogle|fbevents")
# Libraries and widgets that change no value in the content unless other code tells them to.
_LIBRARY = lazy_compile(
    r"/(?:jquery(?:[-.](?:ui|migrate))?|bootstrap(?:\.bundle)?|popper|lodash|underscore|modernizr|polyfills?|lazysizes"
    r"|swiper(?:-bundle)?|slick|gsap|highlight|prism|webfont|email-decode)(?:[-.@][\d.]+)?(?:\.slim)?(?:\.min)?\.js"
    r"|/wp-includes/|captcha|turnstile|cookielaw|cookiebot|doubleclick|googlesyndication|platform\.twitter|mathjax",
    re.I,
)
_HYDRATION = ("self.__next_f", "window.__NUXT__", "window.__remixContext", "window.__reactRouterContext")
_CONTAINER_TAGS = frozenset(
    {"div", "section", "main", "article", "ul", "ol", "dl", "table", "tbody"}
    | {"span", "p", "td", "b", "strong", "dd", "output"}
)


@dataclass(frozen=True)
class Scripts:
    """The scripts of one page."""

    # The external ones that may be the site's own code, with those on the page's host first.
    sources: tuple[str, ...]
    # Whether there is code that cannot be read here.
    opaque: bool
    # The short inline scripts, and the handlers that run without a click.
    snippets: list[str]
    # Whether a framework takes the page over from the server.
    hydrates: bool
    # Where React left a part to the browser, or a script writes in its own place.
    deferred: list[Element]
    # Elements with nothing in them. Later they could not be told from those that held an icon or hidden text.
    blank: list[Element]

    @classmethod
    def of(cls, doc: Document, base: str) -> Self:
        inline = [each.attr("onload") or "" for each in doc.select("body[onload]")]
        opaque, hydrates = bool(inline), False
        inline += [each.attr(name) or "" for name in ("onload", "onerror") for each in doc.select(f"img[{name}]")]
        sources: dict[str, None] = {}
        deferred = [each.parent for each in doc.select("template[data-dgst]")]
        for script in doc.select("script"):
            if (script.attr("type") or "").lower() not in _EXECUTABLE_TYPES:
                hydrates = hydrates or script.attr("id") in ("__NEXT_DATA__", "__NUXT_DATA__")
            elif source := script.attr("src"):
                if (kind := _kind_of_script(source)) != "tracker":
                    opaque = True
                    if kind == "own" and (address := absolute(source, base) or "").startswith("http"):
                        sources[address] = None
            elif (code := script.text).startswith(_HYDRATION):
                opaque = hydrates = True
            elif len(code) > MAX_OWN_SCRIPT_LENGTH:
                opaque = True
            else:
                opaque = opaque or "import" in code
                inline.append(code)
                if "document.write" in code and "<scr" not in code:
                    deferred.append(script.parent)
        host = "/".join(base.split("/", 3)[:3]) + "/"
        return cls(
            sources=tuple(sorted(sources, key=lambda each: not each.startswith(host))),
            opaque=opaque,
            snippets=inline,
            hydrates=hydrates,
            deferred=[each for each in deferred if isinstance(each, Element)],
            blank=[each for each in doc.select(":empty") if (tag := each.tag) in _CONTAINER_TAGS or "-" in tag],
        )

    @cached_property
    def inline(self) -> str:
        return "\n".join(self.snippets)

    @property
    def present(self) -> bool:
        return self.opaque or bool(self.inline.strip())

    @cached_property
    def writes(self) -> bool:
        return WRITES.search(self.inline) is not None

    @property
    def draws(self) -> bool:
        return self.opaque or self.writes or "createElement" in self.inline

    @cached_property
    def summaries(self) -> list[ScriptSummary]:
        """What each inline script could change."""
        return [*map(_summary_of, dict.fromkeys(self.snippets))]

    @cached_property
    def targets(self) -> frozenset[str]:
        return frozenset().union(*(each.targets for each in self.summaries))


# The pages of a site share most of their inline scripts.
_summary_of = lru_cache(maxsize=500)(ScriptSummary.parse)


@lru_cache(maxsize=2_000)
def _kind_of_script(source: str) -> Literal["tracker", "library", "own"]:
    return "tracker" if _TRACKER.search(source) else "library" if _LIBRARY.search(source) else "own"
