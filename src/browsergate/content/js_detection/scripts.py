"""What a page's scripts might do, noted before they are taken out of the tree."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from turbohtml import Document, Element

# A page's own code is short. Longer inline scripts are libraries and data, which mention everything.
_OWN_SCRIPT = 20_000

_RUNS = ("", "module", "text/javascript", "application/javascript", "text/babel")
_BYSTANDER = re.compile(r"analytics|googletagmanager|gtag|plausible|matomo|hotjar|beacon|adsbygoogle|fbevents")
_REDIRECT = re.compile(r"\blocation(?:\.href)?\s*=[^=]|\blocation\.(?:replace|assign|reload)\(|\.submit\(\)")
_WRITES = re.compile(
    r"\.(?:(?:innerHTML|outerHTML|textContent|innerText) *\+?=[^=]|append|prepend|html\(|text\(|load\(|mount\(|render\("
    r"|insertAdjacent|replaceChildren|replaceWith|insertRow|attachShadow|write(?:ln)?\()"
)
_LOADS = re.compile(r"""fetch\(|XMLHttpRequest|\$\.(?:get|ajax)|WebSocket|EventSource|IntersectionObserver|scroll""")
_BY_ID = re.compile(r"""getElementById\(\s*["'`]([\w-]+)""")
_BY_SELECTOR = re.compile(r"""\(["'`][a-z]*([#.\[][\w-]+)""")
_HYDRATION = ("self.__next_f", "window.__NUXT__", "window.__remixContext", "window.__reactRouterContext")
_HOLDERS = (
    *("div", "section", "main", "article", "ul", "ol", "dl", "table", "tbody"),
    *("span", "p", "td", "b", "strong", "dd", "output"),
)


@dataclass(frozen=True)
class Scripts:
    # Whether there is code that cannot be read here.
    opaque: bool
    inline: str
    # Whether a framework takes the page over from the server.
    hydrates: bool
    # Where React left a part to the browser, or a script writes in its own place.
    deferred: list[Element]
    # Elements with nothing in them. Later they could not be told from those that held an icon or hidden text.
    blank: list[Element]

    @classmethod
    def of(cls, doc: Document) -> Self:
        opaque = doc.select_one("body[onload]") is not None
        hydrates = False
        inline: list[str] = []
        deferred = [each.parent for each in doc.select("template[data-dgst]")]
        for script in doc.select("script"):
            if (script.attr("type") or "").lower() not in _RUNS:
                hydrates = hydrates or script.attr("id") in ("__NEXT_DATA__", "__NUXT_DATA__")
            elif source := script.attr("src"):
                opaque = opaque or not _BYSTANDER.search(source)
            elif (code := script.text).startswith(_HYDRATION):
                opaque = hydrates = True
            elif len(code) > _OWN_SCRIPT:
                opaque = True
            else:
                opaque = opaque or "import" in code
                inline.append(code)
                if "document.write" in code and "<scr" not in code:
                    deferred.append(script.parent)
        blank = [each for each in doc.select(":empty") if each.tag in _HOLDERS or "-" in each.tag]
        return cls(opaque, "\n".join(inline), hydrates, [each for each in deferred if isinstance(each, Element)], blank)

    @property
    def present(self) -> bool:
        return self.opaque or bool(self.inline.strip())

    @cached_property
    def writes(self) -> bool:
        return _WRITES.search(self.inline) is not None

    @property
    def draws(self) -> bool:
        return self.opaque or self.writes or "createElement" in self.inline

    @property
    def redirects(self) -> bool:
        return _REDIRECT.search(self.inline) is not None

    @property
    def loads(self) -> bool:
        return _LOADS.search(self.inline) is not None

    @cached_property
    def targets(self) -> frozenset[str]:
        """What the page's own code looks up, as `#id`, `.class` and `[attribute`, if it writes anything."""
        if not self.writes:
            return frozenset()
        return frozenset([*(f"#{name}" for name in _BY_ID.findall(self.inline)), *_BY_SELECTOR.findall(self.inline)])
