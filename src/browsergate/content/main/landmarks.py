"""Pages that need no model: short ones, and those whose main landmark holds nothing but content."""

import re

from turbohtml import Element

from browsergate.content.shown import CHROME, Shown

# On a page this short, a stray line costs a few tokens and a dropped one may be the answer.
_SHORT = 1_500
_SIMPLE_ELEMENTS = 250

_NAVIGATION = "nav, [role=navigation], [role=search], [role=contentinfo]"
_CLUTTER = (
    *("related", "recommend", "comment", "share", "sharing", "social", "newsletter", "subscribe", "sidebar", "widget"),
    *(
        "breadcrumb",
        "promo",
        "advert",
        "author",
        "footer",
        "modal",
        "popup",
        "cookie",
        "consent",
        "menu",
        "filter",
        "cta",
    ),
)
_FURNITURE = re.compile(
    r"^(?:(?:site|page|top|main|global)[-_]?)?(?:nav|navbar|navigation|navheader|navfooter|menu|footer|sidebar|breadcrumbs?)$"
    r"|(?:cookie|consent|gdpr)s?[-_]*(?:banner|notice|bar|popup|modal|dialog|consent|wall)|^skip[-_]"
    r"|^(?:related|share|social|newsletter|advert)(?:[-_](?:posts|articles|links|buttons|signup))?$",
    re.I,
)
_PAGE_FURNITURE = (
    "#nav, #menu, #navigation, #footer, #sidebar, [id*=cookie i]:not(section, h1, h2, h3, table), #cc-main, #klaro,"
    " #onetrust-consent-sdk"
)


def declared_content(shown: Shown) -> Element | None:
    region, body = shown.region, shown.body
    if region != body and not shown.text:
        region = body
    if len(shown.text) < _SHORT and (region == body or len(_squeezed(body)) < 3 * _SHORT):
        return _without_furniture(region, shown) if len(_squeezed(region)) < 4 * _SHORT else None
    if region == body and len(articles := body.select("article")) == 1 and articles[0].select_one("h1"):
        region = articles[0] if len(articles[0].text) > 0.8 * len(shown.text) else body
    if region == body:
        return None
    if len(body.select("*")) < _SIMPLE_ELEMENTS:
        return _without_furniture(region, shown)
    cluttered = region.select_one(
        "form, footer, button, aside:not(.footnote, .footnote-list, .topic, .sidebar)"
    ) or any(
        region in each.ancestors and not each.closest("pre, aside") for each in shown.classes.containing(*_CLUTTER)
    )
    return None if cluttered or not region.select_one("h1") else region


def _squeezed(element: Element) -> str:
    return "".join(element.stripped_strings)


def _without_furniture(region: Element, shown: Shown) -> Element:
    # Inside a main landmark, an aside or a footer belongs to the content.
    furniture = region.select(f"{CHROME if region == shown.body else _NAVIGATION}, {_PAGE_FURNITURE}")
    furniture += shown.classes.containing("nav", "skip", "gdpr", *_CLUTTER, where=_FURNITURE)
    furniture = [
        each for each in dict.fromkeys(furniture) if region in each.ancestors and not each.select_one("main, article")
    ]
    outermost = set(furniture)
    furniture = [each for each in furniture if outermost.isdisjoint(each.ancestors)]
    # A page that is nothing but a menu has that as its content.
    if sum(len(_squeezed(each)) for each in furniture) < len(_squeezed(region)):
        for element in furniture:
            title = element.select_one("h1") if len(region.select("h1")) == 1 else None
            element.replace_with(title.extract()) if title else element.extract()
    return region
