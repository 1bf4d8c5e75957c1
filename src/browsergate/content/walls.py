"""Login, CAPTCHA, bot and consent walls. A wall is all that a page says; a box or banner beside content is none."""

import re

from turbohtml import Element

from browsergate.content.page import Wall
from browsergate.content.shown import Shown, text_without

# A page that says more than this is content, whatever else is on it.
_WALL_LENGTH = 1_200
_NOTICE_LENGTH = 6_000
# What may stand beside a wall's own form or notice: a heading and a line or two.
_BESIDE = 160

_CAPTCHA_WIDGET = re.compile(
    r"g-recaptcha|h-captcha|cf-turnstile|px-captcha|captcha-delivery|geetest|arkoselabs|captcha"
)
_CAPTCHA_WORDS = re.compile(
    r"(?:verify|verifying|confirm|prove) (?:that )?you(?: are|['’]re) (?:a |not a )?(?:human|robot|bot)"
    r"|are you (?:a )?(?:robot|human)|i['’]m not a robot|press (?:&|and) hold|human verification"
    r"|(?:complete|solve|enter) (?:the|this) (?:captcha|security check|challenge|characters)|type the characters"
    r"|kein roboter|pas un robot|no eres un robot|人机验证"
)
_BOT_WORDS = re.compile(
    r"checking (?:if the site connection|your browser)|enable javascript and cookies to continue"
    r"|unusual (?:traffic|activity) from|you(?: have|['’]ve) been blocked|request (?:was |has been )?(?:blocked|rejected)"
    r"|incapsula incident|pardon our interruption|enable js and disable any ad|making sure you['’]re not a bot"
    r"|automated (?:access|requests|traffic) (?:is|are|was|has|detected)|requested url was rejected"
)
_BOT_TITLE = re.compile(r"(?:just a moment|attention required|one moment, please|ddos-guard|security checkpoint)\b")
_BOT_SCRIPT = re.compile(r"_cf_chl_opt|_Incapsula_Resource|awsWafCookieDomainList|captcha-delivery\.com")
_DENIED = re.compile(r"access (?:to this page has been )?denied")
_LOGIN_WORDS = re.compile(
    r"\b(?:log|sign)[ -]?(?:in|on)\b|anmeld|einloggen|connexion|se connecter|iniciar sesi|accedi|entrar|inloggen"
    r"|войти|ログイン|登录"
)
_LOGIN_DEMAND = re.compile(
    r"(?:must|need to|have to|please) (?:be )?(?:log|sign)(?:ged|ed)?[ -]?in\b|(?:login|sign-in|authentication) required"
    r"|(?:log|sign)[ -]?in to (?:continue|view|see|read|access|your account)"
)
_CONSENT_TOPIC = re.compile(r"cookie|consent|einwilligung|your privacy|クッキー")
_CONSENT_CHOICE = re.compile(
    r"\b(?:accept|agree|allow|reject|decline|refuse|deny|got it|ok(?:ay)?\b|(?:only )?(?:necessary|essential)|akzeptier"
    r"|zustimm|ablehn|einverstanden|acept|rechaz|accett|rifiut|aceit|akkoord|weiger|godkänn|akcept)|同意|принять"
)
_CONTROLS = "button, a, [role=button], input[type=submit], input[type=button]"
_NOTICES = (
    "dialog, [role=dialog], [role=alertdialog], [id*=cookie i], [id*=consent i], [id*=onetrust], [id^=cc-], #klaro"
)


def wall_of(shown: Shown, title: str, html: str, status: int) -> Wall | None:
    if len(shown.text) > _NOTICE_LENGTH:
        return None
    # An overlay stands outside an empty main landmark.
    text = shown.text if len(shown.text) > _BESIDE else f"{shown.text} {' '.join(shown.body.stripped_strings)[:2000]}"
    said = f"{title} {text}".lower()
    if len(shown.text) <= _WALL_LENGTH and (
        wall := _challenge(shown, said, html, status) or _login(shown, said, status)
    ):
        return wall
    return _consent(shown) if _CONSENT_TOPIC.search(said) else None


def _challenge(shown: Shown, said: str, html: str, status: int) -> Wall | None:
    refused = status in (401, 403, 405, 429, 503)
    brief = len(shown.text) < 2 * _BESIDE
    # Prose about CAPTCHAs uses the same phrases, and a contact form has the same widget.
    asks_more = len(shown.body.select("input:not([type=hidden], [type=submit], [type=checkbox])")) > 1
    has_widget = _CAPTCHA_WIDGET.search(html, 0, 300_000) is not None
    if not asks_more:
        if _CAPTCHA_WORDS.search(said) and (refused or brief or shown.classes.containing("captcha", "turnstile")):
            return Wall("captcha", "the site asks for proof of being human")
        if has_widget and not _BOT_SCRIPT.search(html) and brief and (refused or _only_widget(shown)):
            return Wall("captcha", "the site shows only a CAPTCHA")
    if (
        (_BOT_WORDS.search(said) and (refused or brief or _BOT_TITLE.match(said)))
        or (_BOT_TITLE.match(said) and (refused or (brief and "cloudflare" in said)))
        or (_BOT_SCRIPT.search(html) and (refused or not shown.text))
        or (refused and _DENIED.search(said) and "reference" in said)
    ):
        return Wall("bot", "the site turns away automated visitors")
    return None


def _only_widget(shown: Shown) -> bool:
    widgets = shown.classes.named("g-recaptcha", "h-captcha", "cf-turnstile")
    return (
        bool(widgets) and len(shown.text) < _BESIDE and not shown.body.select_one("input[type=email], input[type=text]")
    )


def _login(shown: Shown, said: str, status: int) -> Wall | None:
    fields = shown.region.select("input[type=password]")
    if len(fields) == 1 and not fields[0].closest("nav, aside, footer, header"):
        form = fields[0].closest("form")
        beside = (
            text_without(shown.region, {form, *shown.region.select("nav, header, footer, aside")})
            if form
            else shown.text
        )
        heading = shown.region.select_one("h1, h2")
        announced = heading is not None and _LOGIN_WORDS.search(heading.text.lower()) is not None
        if announced or _LOGIN_DEMAND.search(said) or (len(shown.text) < 3 * _BESIDE and len(beside) < _BESIDE / 2):
            return Wall("login", "the page shows only a sign-in form")
    if len(shown.text) < _BESIDE and _LOGIN_DEMAND.search(shown.text.lower()):
        return Wall("login", "the page asks the reader to sign in")
    if status == 401 and _LOGIN_WORDS.search(said):
        return Wall("login", "the page asks the reader to sign in")
    return None


def _consent(shown: Shown) -> Wall | None:
    choices = [each for each in shown.body.select(_CONTROLS) if _is_choice(each)]
    notices = {notice for choice in choices[:10] if (notice := _notice_around(choice, shown.body))}
    if not notices:
        return None
    notices.update(shown.body.select(_NOTICES), shown.classes.containing("cookie-", "consent-"))
    if shown.region in notices or not notices.isdisjoint(shown.region.ancestors):
        rest = ""
    else:
        rest = text_without(shown.region, {*notices, *shown.region.select("nav, header, footer, aside, h1")})
    if len(rest) < _BESIDE / 4 or (len(rest) < _BESIDE and _CONSENT_TOPIC.search(rest.lower())):
        return Wall("consent", "a cookie notice stands in place of the content")
    return None


def _is_choice(control: Element) -> bool:
    label = (control.attr("value") if control.tag == "input" else control.text) or ""
    return len(label.strip()) < 50 and _CONSENT_CHOICE.search(label.lower()) is not None


def _notice_around(choice: Element, body: Element) -> Element | None:
    """The smallest element around a choice that says what it is about."""
    for ancestor in choice.ancestors:
        if not isinstance(ancestor, Element):
            break
        if _CONSENT_TOPIC.search(text_without(ancestor, set(ancestor.select(_CONTROLS))).lower()):
            return ancestor if ancestor != body or len(body.text) < _WALL_LENGTH else None
    return None
