"""Login, CAPTCHA, bot and consent walls. A wall is all that a page says; a box or banner beside content is none."""

from itertools import islice

from turbohtml import Element

from browsergate.content.page import Wall
from browsergate.content.patterns import lazy_compile
from browsergate.content.visible_text import CHROME, VisibleText, strings_without, text_without

# A page that says more than this is content, whatever else is on it.
_WALL_LENGTH = 1_200
_NOTICE_LENGTH = 6_000
# What may stand beside a wall's own form or notice: a heading and a line or two.
_CAPTION_LENGTH = 160
_MAX_CHOICES = 10
_NOTICE_DEPTH = 6

_CAPTCHA_FRAMES = "iframe[src*=captcha], #px-captcha, #captcha-container, form[action*=captcha i]"
_CAPTCHA_WORDS = lazy_compile(
    r"(?:verify|verifying|confirm|prove|make sure) (?:that )?you(?: are|['’]re) (?:a |not a )?(?:human|robot|bot)"
    r"|are you (?:a )?(?:robot|human)|i['’]m not a robot|press (?:&|and) hold|human verification"
    r"|(?:complete|solve|enter) (?:the|this) (?:captcha|security check|challenge|characters)|type the characters"
    r"|kein roboter|ein mensch sind|pas un robot|êtes (?:un )?humain|no (?:eres|soy) un robot|não (?:é|sou) um robô"
    r"|non (?:sei|sono) un robot|(?:вы|я) не робот|人机验证|安全验证|滑动验证|ロボットではありません|로봇이 아닙니다"
)
_BOT_WORDS = lazy_compile(
    r"checking (?:if the site connection|your browser)|enable javascript and cookies to continue"
    r"|unusual (?:traffic|activity) from|you(?: have|['’]ve) been blocked"
    r"|request (?:was |has been )?(?:blocked|rejected)"
    r"|incapsula incident|pardon our interruption|enable js and disable any ad|making sure you['’]re not a bot"
    r"|automated (?:access|requests|traffic) (?:is|are|was|has|detected)|requested url was rejected"
    r"|verifying (?:your|the) (?:browser|connection|device|request)|your request is being verified"
    r"|performing security verification|needs to review the security of your connection|ddos protection by"
    r"|(?:think|thinks|suspect) (?:that )?you(?: are|['’]re| were| might be) a (?:ro)?bot|website firewall"
    r"|you are (?:now in line|in the queue|being rate limited)|your browser is (?:not |un)supported"
    r"|browser wird (?:über|ge)prüft|vérification de votre navigateur|проверка (?:вашего )?браузера"
)
_BOT_TITLE = lazy_compile(
    r"(?:just a moment|attention required|one moment, please|ddos-guard|(?:vercel )?security checkpoint"
    r"|client challenge|robot challenge screen|bot verification|establishing a secure connection|making sure you)\b"
)
# What the challenge pages of Cloudflare, AWS, Anubis, Akamai, Fastly and others hold, in any language.
_CHALLENGE_MARKUP = lazy_compile(
    r"_cf_chl_opt|cf-browser-verification|gokuProps|anubis_challenge|/\.within\.website/x/|sucuri_cloudproxy_js"
    r"|sec-if-cpt|/_sec/cp_challenge|bm-verify=|/_fs-ch-[\w/]+script\.js|/\.well-known/(?:sgcaptcha|ddos-guard/js-ch)"
    r"|/\.well-known/vercel/security/|/\.bunny-shield/|/__qrator/|/\.well-known/\.git\.gammaspectra\.live/"
)
# These vendors also put their scripts on ordinary pages.
_BOT_SCRIPT = lazy_compile(
    r"_Incapsula_Resource|awsWafCookieDomainList|captcha-delivery\.com|KPSDK|_pxAppId|/TSPD/|rbzns"
)
_DENIED = lazy_compile(r"access (?:to this page has been )?denied")
_LOGIN_WORDS = lazy_compile(
    r"\b(?:log|sign)[ -]?(?:in|on)\b|anmeld|einloggen|connexion|se connecter|iniciar sesi|accedi|entrar|inloggen"
    r"|войти|ログイン|登录"
)
_LOGIN_DEMAND = lazy_compile(
    r"(?:must|need to|have to|please) (?:be )?(?:log|sign)(?:ged|ed)?[ -]?in\b"
    r"|(?:login|sign-in|authentication) required"
    r"|(?:log|sign)[ -]?in to (?:continue|view|see|read|access|your account)"
)
_CONSENT_TOPIC = lazy_compile(r"cookie|consent|einwilligung|your privacy|クッキー")
_CONSENT_TALK = lazy_compile(
    r"cookie|consent|priva|personal|partner|tracking|advertis|\bads\b|your (?:data|choice|preferences)|before you"
    r"|accept|einwillig|daten|fortfahren|données|datos|クッキー"
)
_CONSENT_CHOICE = lazy_compile(
    r"\b(?:accept|agree|allow|reject|decline|refuse|deny|got it|ok(?:ay)?\b|(?:necessary|essential)(?: \w+)? only"
    r"|only (?:necessary|essential)|no,? thanks|akzeptier|zustimm|ablehn|einverstanden|acept|rechaz|accett|rifiut"
    r"|aceit|akkoord|weiger|godkänn|akcept)|同意|принять"
)
_BOT_WALL = Wall("bot", "the site turns away automated visitors")
_CONTROLS = "button, a, [role=button], input[type=submit], input[type=button]"


def wall_of(shown: VisibleText, title: str, html: str, status: int) -> Wall | None:
    if len(shown.text) > _NOTICE_LENGTH:
        return None
    # An overlay stands outside an empty main landmark.
    text = (
        shown.text
        if len(shown.text) > _CAPTION_LENGTH
        else f"{shown.text} {' '.join(shown.body.stripped_strings)[:2000]}"
    )
    said = f"{title} {text}".lower()
    if len(shown.text) <= _WALL_LENGTH and (
        wall := _challenge(shown, said, html, status) or _login(shown, said, status)
    ):
        return wall
    return _consent(shown) if _CONSENT_TOPIC.search(said) else None


def _challenge(shown: VisibleText, said: str, html: str, status: int) -> Wall | None:
    refused = status in (401, 403, 405, 406, 418, 429, 503, 999)
    if (mark := _CHALLENGE_MARKUP.search(html)) and mark[0] not in shown.text and "captcha.awswaf" not in html:
        return _BOT_WALL
    brief = len(shown.text) < 2 * _CAPTION_LENGTH
    # Prose about CAPTCHAs uses the same phrases, and a contact form has the same widget.
    asks_more = len(shown.body.select("input:not([type=hidden], [type=submit], [type=checkbox])")) > 1
    if not asks_more:
        if _CAPTCHA_WORDS.search(said) and (refused or brief or shown.classes.containing("captcha", "turnstile")):
            return Wall("captcha", "the site asks for proof of being human")
        if brief and (refused or len(shown.text) < _CAPTION_LENGTH) and _only_widget(shown):
            return Wall("captcha", "the site shows only a CAPTCHA")
    if (
        (_BOT_WORDS.search(said) and (refused or brief or _BOT_TITLE.match(said)))
        or (_BOT_TITLE.match(said) and (refused or (brief and "cloudflare" in said)))
        or (_BOT_SCRIPT.search(html) and (refused or not shown.body.text.strip()))
        or (refused and _DENIED.search(said) and "reference" in said)
    ):
        return _BOT_WALL
    return None


def _only_widget(shown: VisibleText) -> bool:
    widgets = shown.classes.named("g-recaptcha", "h-captcha", "cf-turnstile") or shown.body.select(_CAPTCHA_FRAMES)
    return bool(widgets) and not shown.body.select_one("input[type=email], input[type=text], input[type=password]")


def _login(shown: VisibleText, said: str, status: int) -> Wall | None:
    heading = shown.region.select_one("h1, h2")
    announced = heading is not None and _LOGIN_WORDS.match(heading.text.strip().lower()) is not None
    passwords = [each for each in shown.region.select("input[type=password]") if not each.closest(CHROME)]
    # Many sites ask for the name first, and for the password on the next page.
    fields = passwords or (shown.region.select("input[type=email], input[autocomplete=username]") if announced else [])
    if len(fields) == 1:
        form = fields[0].closest("form") or shown.region
        beside = text_without(shown.region, {form, *shown.region.select(CHROME)}) if form != shown.region else ""
        alone = len(shown.text) < 3 * _CAPTION_LENGTH and len(beside) < _CAPTION_LENGTH / 2
        first = heading is not None and announced and shown.text.find(heading.text.strip()) < _CAPTION_LENGTH / 2
        if alone or first or _LOGIN_DEMAND.search(said):
            return Wall("login", "the page shows only a sign-in form")
    if (len(shown.text) < _CAPTION_LENGTH and _LOGIN_DEMAND.search(shown.text.lower())) or (
        status == 401 and _LOGIN_WORDS.search(said)
    ):
        return Wall("login", "the page asks the reader to sign in")
    return None


def _consent(shown: VisibleText) -> Wall | None:
    if not (notices := consent_notices(shown)):
        return None
    # A notice that is the page's whole frame may hold the content too, so there each line is judged alone.
    boxes = {each for each in notices if each != shown.region and each not in shown.region.ancestors}
    left_out = {*boxes, *shown.region.select(f"{CHROME}, h1, h2, button, label, dialog, [role=dialog]")}
    rest = " ".join(line for line in strings_without(shown.region, left_out) if not _CONSENT_TALK.search(line.lower()))
    if len(rest) < (_CAPTION_LENGTH / 4 if boxes else _CAPTION_LENGTH) and not any(map(str.isdigit, rest)):
        return Wall("consent", "a cookie notice stands in place of the content")
    return None


def consent_notices(shown: VisibleText) -> set[Element]:
    """For each control that accepts or declines, the smallest element around it that speaks of cookies."""
    notices = set()
    for choice in islice(filter(_is_choice, shown.body.select(_CONTROLS)), _MAX_CHOICES):
        for around in islice(choice.ancestors, _NOTICE_DEPTH):
            if not isinstance(around, Element) or around.tag == "html":
                break
            if _CONSENT_TOPIC.search(text_without(around, set(around.select(_CONTROLS))).lower()):
                notices.add(around)
                break
    return notices


def _is_choice(control: Element) -> bool:
    label = (control.attr("value") if control.tag == "input" else control.text) or ""
    return len(label.strip()) < 50 and _CONSENT_CHOICE.search(label.lower()) is not None
