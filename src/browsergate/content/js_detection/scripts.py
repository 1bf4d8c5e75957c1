"""What a page's scripts might do, noted before they are taken out of the tree."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, Self

from turbohtml import Document, Element

from browsergate.content.patterns import lazy_compile
from browsergate.content.urls import absolute

# A page's own code is short. Longer inline scripts are libraries and data, which mention everything.
_MAX_OWN_SCRIPT_LENGTH = 20_000

_EXECUTABLE_TYPES = ("", "module", "text/javascript", "application/javascript", "text/babel")
_TRACKER = lazy_compile(r"analytics|googletagmanager|gtag|plausible|matomo|hotjar|beacon|adsbygoogle|fbevents")
# Libraries and widgets that change no value in the content unless other code tells them to.
_LIBRARY = lazy_compile(
    r"/(?:jquery(?:[-.](?:ui|migrate))?|bootstrap(?:\.bundle)?|popper|lodash|underscore|modernizr|polyfills?|lazysizes"
    r"|swiper(?:-bundle)?|slick|gsap|highlight|prism|webfont|email-decode)(?:[-.@][\d.]+)?(?:\.slim)?(?:\.min)?\.js"
    r"|/wp-includes/|captcha|turnstile|cookielaw|cookiebot|doubleclick|googlesyndication|platform\.twitter|mathjax",
    re.I,
)
_REDIRECT = lazy_compile(r"\blocation(?:\.href)?\s*=[^=]|\blocation\.(?:replace|assign|reload)\(|\.submit\(\)")
_WRITES = lazy_compile(
    r"\.(?:(?:innerHTML|outerHTML|textContent|innerText) *\+?=[^=]|append|prepend|html\(|text\(|load\(|mount\(|render\("
    r"|insertAdjacent|replaceChildren|replaceWith|insertRow|attachShadow|write(?:ln)?\()"
)
_LOADS = lazy_compile(r"""fetch\(|XMLHttpRequest|\$\.(?:get|ajax)|WebSocket|EventSource|IntersectionObserver|scroll""")
_BY_ID = lazy_compile(r"""getElementById\(\s*["'`]([\w-]+)""")
_BY_CLASS = lazy_compile(r"""getElementsByClassName\(\s*["'`]([\w-]+)""")
_BY_SELECTOR = lazy_compile(r"""\(\s*["'`]([\w\s>,*-]{0,40}+[#.\[][a-zA-Z_][^()\n`]{0,120}?)["'`]\s*[,)]""")
_SELECTOR_PART = lazy_compile(r"[#.\[][\w-]+")
_TEXT_WRITE = lazy_compile(
    r"\.(?:innerHTML|outerHTML|textContent|innerText|nodeValue) *\+?=(?!=)|\.(?:text|html)\([^)]"
)
# An element's id is also a global variable.
_VARIABLE = lazy_compile(r"[\w$]+$")
_REQUESTS = lazy_compile(r"fetch\(|XMLHttpRequest|\$\.(?:get|ajax|post)|axios|WebSocket|EventSource")
_TAKES_OVER = lazy_compile(r"hydrateRoot|createRoot|ReactDOM\.|create(?:SSR)?App\b|new Vue\(|customElements\.define")
_IMPORTS = lazy_compile(r"""import(?:\s*\(?\s*|[\w\s{},*$]{1,200}+)["'][./]""")
_HYDRATION = ("self.__next_f", "window.__NUXT__", "window.__remixContext", "window.__reactRouterContext")
_CONTAINER_TAGS = frozenset(
    {"div", "section", "main", "article", "ul", "ol", "dl", "table", "tbody"}
    | {"span", "p", "td", "b", "strong", "dd", "output"}
)
_SHOP_SCRIPT = lazy_compile(r"pric|product|stock|inventory|currenc|variant|variation", re.I)
# Next.js says so when it loaded the page's data for this very request.
_PER_REQUEST = lazy_compile(r'"(?:gssp|gip)":true')


@dataclass(frozen=True, slots=True)
class ScriptSummary:
    """What one script could change."""

    # What it looks up, as `#id`, `.class` and `[attribute`, if it writes to the page at all.
    targets: frozenset[str]
    # Whether it may write loaded data somewhere that `targets` does not show.
    unpredictable: bool

    @classmethod
    def parse(cls, code: bytes | str) -> Self:
        code = code if isinstance(code, str) else code.decode(errors="replace")
        writes = [match.start() for match in _TEXT_WRITE.finditer(code)]
        targets = {f"#{name}" for at in writes for name in _VARIABLE.findall(code[max(0, at - 40) : at])}
        if writes or _WRITES.search(code):
            targets.update(f"#{name}" for name in _BY_ID.findall(code))
            targets.update(f".{name}" for name in _BY_CLASS.findall(code))
            targets.update(_SELECTOR_PART.findall(" ".join(_BY_SELECTOR.findall(code))))
        draws = (bool(writes) and len(code) < _MAX_OWN_SCRIPT_LENGTH) or _TAKES_OVER.search(code)
        return cls(frozenset(targets), bool((draws and _REQUESTS.search(code)) or _IMPORTS.search(code)))


@dataclass(frozen=True)
class Scripts:
    """The scripts of one page."""

    # The external ones that may be the site's own code: those named for prices first, then those on the page's host.
    sources: tuple[str, ...]
    # Whether there is code that cannot be read here.
    opaque: bool
    inline: str
    # Whether a framework takes the page over from the server.
    hydrates: bool
    # The JSON and the long scripts in the page, which hold the data that its code starts from.
    data: list[Element]
    # Where React left a part to the browser, or a script writes in its own place.
    deferred: list[Element]
    # Elements with nothing in them. Later they could not be told from those that held an icon or hidden text.
    blank: list[Element]

    @classmethod
    def of(cls, doc: Document, base: str) -> Self:
        inline = [each.attr("onload") or "" for each in doc.select("body[onload]")]
        opaque, hydrates = bool(inline), False
        sources: dict[str, None] = {}
        data = []
        deferred = [each.parent for each in doc.select("template[data-dgst]")]
        for script in doc.select("script"):
            if (script.attr("type") or "").lower() not in _EXECUTABLE_TYPES:
                hydrates = hydrates or script.attr("id") in ("__NEXT_DATA__", "__NUXT_DATA__")
                data.append(script)
            elif source := script.attr("src"):
                if (kind := _kind_of_script(source)) != "tracker":
                    opaque = True
                    if kind == "own" and (address := absolute(source, base) or "").startswith("http"):
                        sources[address] = None
            elif (code := script.text).startswith(_HYDRATION):
                opaque = hydrates = True
            elif len(code) > _MAX_OWN_SCRIPT_LENGTH:
                opaque = True
                data.append(script)
            else:
                opaque = opaque or "import" in code
                inline.append(code)
                if "document.write" in code and "<scr" not in code:
                    deferred.append(script.parent)
        host = "/".join(base.split("/", 3)[:3]) + "/"
        return cls(
            sources=tuple(sorted(sources, key=lambda each: (not _SHOP_SCRIPT.search(each), not each.startswith(host)))),
            opaque=opaque,
            inline="\n".join(inline),
            hydrates=hydrates,
            data=data,
            deferred=[each for each in deferred if isinstance(each, Element)],
            blank=[each for each in doc.select(":empty") if (tag := each.tag) in _CONTAINER_TAGS or "-" in tag],
        )

    @cached_property
    def data_text(self) -> str:
        return "\n".join([self.inline, *(each.text for each in self.data)])

    @property
    def rendered_per_request(self) -> bool:
        return _PER_REQUEST.search(self.data_text) is not None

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
    def summary(self) -> ScriptSummary:
        """What the inline scripts could change."""
        return ScriptSummary.parse(self.inline)


@lru_cache(maxsize=2_000)
def _kind_of_script(source: str) -> Literal["tracker", "library", "own"]:
    return "tracker" if _TRACKER.search(source) else "library" if _LIBRARY.search(source) else "own"
