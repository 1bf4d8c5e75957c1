import asyncio
import io
import json
import re
import subprocess
from pathlib import Path

import pytest
from aiohttp import web
from PIL import Image

from browsergate.browser.render import traffic
from browsergate.content import read
from browsergate.egress.http_client import HttpClient
from browsergate.errors import FetchFailed, PolicyDenied
from browsergate.policy.urls import Url
from browsergate.scope.devices import DEVICES
from tests.site import Response, redirect

FULL = "<h1>Harbour</h1><p>The harbour office is open on weekdays from eight until four.</p><div id=out></div>"
DRAW = "out.textContent = 'Late news'"
SITES = Path(__file__).parents[1] / "sites"


def js(text, **options):
    return Response(text, "text/javascript", **options)


def data(value, **options):
    return Response(json.dumps(value), "application/json", **options)


LATE = {
    "a slow request": f"fetch('/slow').then(r => r.json()).then(() => {DRAW})",
    "chained requests": f"(async () => {{ for (const n of [1, 2, 3]) await (await fetch('/quick?' + n)).json(); {DRAW} }})()",
    "requests that differ in a long id": f"(async () => {{ for (const n of [1, 2, 3]) await fetch('/quick?id=723456789012' + n); {DRAW} }})()",
    "requests that differ in a coordinate": f"(async () => {{ for (const n of [1, 2, 3]) await fetch('/quick?lat=50.123456' + n); {DRAW} }})()",
    "ranges of one file": f"(async () => {{ for (const n of [1, 2, 3]) await fetch('/quick', {{headers: {{Range: `bytes=${{n}}-`}}}}); {DRAW} }})()",
    "a script that is held until the mouse moves": f"""document.head.append(Object.assign(document.createElement('script'), {{type: 'text/delayed'}}));
        addEventListener('mousemove', () => {DRAW})""",
    "XHR": f"const x = new XMLHttpRequest(); x.open('GET', '/slow'); x.onload = () => {DRAW}; x.send()",
    "a timer": f"setTimeout(() => {DRAW}, 600)",
    "a timer, then a request": f"setTimeout(() => fetch('/quick').then(() => setTimeout(() => {DRAW}, 50)), 200)",
    "a timer given as text": f'setTimeout("{DRAW}", 100)',
    "an interval that ends": f"let n = 0; const t = setInterval(() => {{ if (++n > 4) clearInterval(t), {DRAW} }}, 60)",
    "an imported module": "import('/module.js')",
    "an added script": "document.head.append(Object.assign(document.createElement('script'), {src: '/module.js'}))",
    "animation frames": f"requestAnimationFrame(() => requestAnimationFrame(() => {DRAW}))",
    "a long loop of frames": f"let n = 0; (function f() {{ n++ < 15 ? requestAnimationFrame(f) : {DRAW} }})()",
    "a count": f"let n = 0; const up = () => setTimeout(() => (out.textContent = ++n) > 8 ? {DRAW} : up(), 20); up()",
    "a missing image": f"Object.assign(new Image(), {{onerror: () => {DRAW}, src: '/missing.png'}})",
    "a closed shadow root": "out.attachShadow({mode: 'closed'}).textContent = 'Late news'",
    "a field's value": "out.innerHTML = '<input readonly>'; out.firstChild.value = 'Late news'",
    "idle time": f"requestIdleCallback(() => {DRAW})",
    "a worker": f"new Worker('/worker.js').onmessage = () => {DRAW}",
    "IndexedDB": f"indexedDB.open('db').onsuccess = () => {DRAW}",
    "a lock, as Supabase takes": f"navigator.locks.request('session', () => {{}}).then(() => fetch('/quick')).then(() => {DRAW})",
    "a service worker": f"navigator.serviceWorker.register('/empty.js'); navigator.serviceWorker.ready.then(() => {DRAW})",
    "a worker's second message": f"new Worker('/twice.js').onmessage = ({{data}}) => data == 2 && ({DRAW})",
    "a key being derived": f"""crypto.subtle.importKey('raw', new Uint8Array(8), 'PBKDF2', false, ['deriveBits']).then(key =>
        crypto.subtle.deriveBits({{name: 'PBKDF2', salt: new Uint8Array(8), iterations: 3e5, hash: 'SHA-256'}}, key, 256)).then(() => {DRAW})""",
    "messages to itself": f"let n = 0; (onmessage = () => n++ < 200 ? postMessage(1) : {DRAW})()",
    "a stream that fetch reads": f"fetch('/stream').then(r => r.text()).then(() => {DRAW})",
    "an event stream": f"new EventSource('/events').onmessage = () => {DRAW}",
    "the load of an image": f"Object.assign(new Image(), {{onload: () => {DRAW}, src: '/picture.png'}})",
    "the load of an image in the page": f"out.innerHTML = '<img src=/picture.png>'; out.firstChild.onload = () => {DRAW}",
    "an image, through a framework's listeners": f"""const add = EventTarget.prototype.addEventListener;
        EventTarget.prototype.addEventListener = function (type) {{ add.call(this, type, () => {DRAW}) }};
        Object.assign(new Image(), {{src: '/picture.png'}}).addEventListener('load', () => {{}})""",
    "a decoded image": f"const i = new Image(); i.setAttribute('src', '/picture.png'); i.decode().then(() => i.complete && i.naturalWidth && ({DRAW}))",
    "an observed element that appears": f"""out.hidden = true; new IntersectionObserver(([seen]) => seen.isIntersecting && ({DRAW})).observe(out);
        fetch('/slow').then(() => out.hidden = false)""",
    "the load event": f"onload = () => setTimeout(() => {DRAW}, 30)",
}


@pytest.mark.parametrize("cause", LATE)
async def test_content_that_comes_late_is_waited_for(shown, cause):
    async def stream(request):
        await (response := web.StreamResponse(headers={"Content-Type": "text/event-stream"})).prepare(request)
        for _ in range(3):
            await response.write(b"data: 1\n\n")
            await asyncio.sleep(0.1)
        return response

    routes = {
        "/stream": stream,
        "/empty.js": js(""),
        "/twice.js": js("postMessage(1); setTimeout(() => postMessage(2), 100)"),
        "/slow": data({}, delay=0.3),
        "/quick": data({}, delay=0.05),
        "/module.js": js(DRAW, delay=0.1),
        "/worker.js": js("setTimeout(() => postMessage(1), 100)"),
        "/events": Response("data: 1\n\n", "text/event-stream", delay=0.1),
    }
    assert "Late news" in await shown(f"{FULL}<script>{LATE[cause]}</script>", routes)


async def test_a_placeholder_is_waited_out_even_when_only_a_poll_replaces_it(shown):
    script = f"let n = 0; setInterval(() => fetch('/job').then(() => {{ if (++n == 6) {DRAW} }}), 60)"
    text = await shown(f"{FULL}<script>out.textContent = 'Loading…'; {script}</script>", {"/job": data({})})
    assert "Late news" in text


@pytest.mark.parametrize(
    "endless",
    [
        "setInterval(() => fetch('/beat?' + Date.now()).then(() => out.textContent = Date.now()), 30)",
        "(function again() { fetch('/beat').then(() => setTimeout(again, 30)) })()",
        "(function poll() { fetch('/beat').then(() => setTimeout(poll, 30)) })()",
        "(function draw() { out.textContent = Date.now(); requestAnimationFrame(draw) })()",
        "const image = new Image(); image.onload = () => image.src = '/a.png'; image.onload()",
        "setTimeout(() => out.textContent = 'Session expired', 60000)",
        "navigator.locks.request('leader', () => new Promise(() => {}))",
    ],
)
async def test_polls_and_tickers_are_not_waited_for(shown, browsers, monkeypatch, endless):
    # Were it not for their being recognised, only this deadline would end the wait.
    monkeypatch.setattr(browsers, "deadlines", type(browsers.deadlines)(whole=30, busy=60))
    assert "harbour office" in await shown(f"{FULL}<script>{endless}</script>", {"/beat": data({})})


async def test_a_long_poll_is_not_waited_for_unless_the_page_looks_unfinished(shown, browsers, monkeypatch):
    monkeypatch.setattr(browsers, "deadlines", type(browsers.deadlines)(whole=30, busy=60))
    monkeypatch.setattr(traffic, "_OPEN_REQUEST_SECONDS", 60)
    script = f"<script>fetch('/quick'); fetch('/api/poll?since=1').then(() => {DRAW})</script>"
    assert "harbour office" in await shown(FULL + script, {"/quick": data({}), "/api/poll": data({}, delay=100)})
    routes = {"/quick": data({}), "/api/poll": data({}, delay=1.2)}
    assert "Late news" in await shown(f"{FULL}<p>Loading…</p>{script}", routes)


async def test_a_placeholder_is_given_time_for_work_of_an_unknown_kind(shown):
    script = f"out.textContent = 'Loading…'; AbortSignal.timeout(300).onabort = () => {DRAW}"
    assert "Late news" in await shown(f"{FULL}<script>{script}</script>")


async def test_a_react_app_that_suspends_is_read_whole(shown):
    source = """
        import React, {Suspense, use, useEffect, useState} from "react"; import {createRoot} from "react-dom/client";
        const plans = fetch("/plans").then(r => r.json());
        const Plans = () => use(plans).map(plan => <p key={plan}>{plan}</p>);
        const Note = () => { const [note, set] = useState("");
            useEffect(() => { fetch("/note").then(r => r.json()).then(set) }, []); return <p>{note}</p> };
        createRoot(document.getElementById("root")).render(
            <><h1>All the plans of this vendor</h1><Suspense><Plans/><Note/></Suspense></>);
    """
    command = [SITES / "node_modules/.bin/esbuild", "--bundle", "--minify", "--loader=jsx"]
    bundle = subprocess.run(command, input=source.encode(), capture_output=True, cwd=SITES, check=True).stdout
    plans = [f"Plan {number}" for number in range(3000)]
    routes = {"/app.js": js(bundle), "/plans": data(plans, delay=0.05), "/note": data("Prices exclude tax")}
    text = await shown("<div id=root></div><script src=/app.js></script>", routes)
    assert "Plan 2999" in text
    assert "Prices exclude tax" in text


@pytest.mark.parametrize(
    "stub",
    [
        "<script>location.replace('/new')</script>",
        f"{FULL}<script>setTimeout(() => location = '/hop', 100)</script>",
        f'<meta http-equiv=refresh content="0; url=/new">{FULL}',
    ],
)
async def test_a_page_that_forwards_is_followed(shown, stub):
    routes = {"/hop": redirect("/new"), "/new": Response("<p>This is where the page has moved to.", status=404)}
    assert "has moved to" in await shown(stub, routes)
    assert (shown.result.url.path, shown.result.status) == ("/new", 404)


@pytest.mark.parametrize("pause", [1.3, 2.6])
async def test_a_page_drawn_in_parts_over_a_socket_is_read_whole(shown, pause):
    """A long pause is waited out only where the page says that its server is still at work."""

    async def parts(request):
        await (socket := web.WebSocketResponse()).prepare(request)
        for part in ("First part", "Last part"):
            await socket.send_str(part)
            await asyncio.sleep(pause if part == "First part" else 0)
        await socket.close()

    marker = "data-test-script-state=running" if pause > 2 else ""
    script = """new WebSocket(`ws://${location.host}/parts`).onmessage = ({data}) => {
        out.append(data); if (data == 'Last part') app.dataset.testScriptState = 'notRunning' }"""
    assert "Last part" in await shown(f"<div id=app {marker}>{FULL}</div><script>{script}</script>", {"/parts": parts})


@pytest.mark.parametrize(
    ("status", "headers", "suspected"), [(503, {}, True), (403, {"cf-mitigated": "challenge"}, False)]
)
async def test_a_challenge_that_solves_itself_may_finish(shown, run, status, headers, suspected):
    work = "AbortSignal.timeout(1300).onabort = () => { document.cookie = 'pass=1'; location.reload() }"
    check = Response(
        f"<p>We are checking that your browser is real.<script>{work}</script>", status=status, headers=headers
    )

    async def page(request):
        return await (Response(FULL) if "pass" in request.cookies else check)(request)

    assert "harbour office" in await shown("", {"/": page}, challenge=suspected)
    assert (shown.result.status, run.scope.cookies.header(shown.result.url)) == (200, "pass=1")


async def test_a_caller_can_stop_the_page_from_leaving(shown):
    async def stay(url):
        raise PolicyDenied(f"not {url.path}")

    with pytest.raises(PolicyDenied, match="not /away"):
        await shown(f"{FULL}<script>location = '/away'</script>", before_navigation=stay)
    assert shown.site.paths == ["/"]


async def test_a_page_is_told_the_size_of_its_device(shown):
    sizes = "[innerWidth, innerHeight, outerWidth, screen.width, devicePixelRatio, visualViewport.scale].join(' ')"
    assert "1280 800 1280 1280 1 1" in await shown(f"{FULL}<script>out.textContent = {sizes}</script>")


async def test_what_may_be_missing_is_said(shown):
    page = f"{FULL}<iframe src=http://127.0.0.2:9/></iframe><script>fetch('/prices?all'); fetch('/flaky').then(() => fetch('/flaky'))</script>"
    statuses = iter((500, 200))

    async def flaky(request):
        return await data({}, status=next(statuses))(request)

    await shown(
        f"{page}<div style='height:9000px'></div>", {"/prices": data({}, status=503), "/flaky": flaky}, screenshot=True
    )
    frames, failed, screenshot = shown.result.notes
    assert "1 embedded frame" in frames
    assert failed.endswith(f"failed: {shown.site.url}/prices (HTTP 503).")
    assert "1280x8000 pixels" in screenshot


async def test_an_error_without_a_body_gives_its_status(shown):
    await shown("", {"/": Response(status=503)})
    assert shown.result.status == 503


async def test_a_dead_site_is_a_fetch_failure_with_its_cause(browsers, run):
    server = await asyncio.start_server(lambda *_: None, "127.0.0.1", 0, start_serving=False)
    with pytest.raises(FetchFailed, match="connection refused"):
        await browsers.render(run, Url.parse(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"))
    server.close()


async def test_dialogs_are_dismissed(shown):
    assert "Answer false" in await shown(f"{FULL}<script>alert(1); out.textContent = 'Answer ' + confirm(2)</script>")


async def test_what_loads_on_scrolling_is_brought_in(shown):
    script = """let n = 0; const seen = new IntersectionObserver(async ([entry]) => {
        if (!entry.isIntersecting) return; seen.disconnect(); await fetch('/part?' + ++n);
        out.insertAdjacentHTML('beforeend', `<p style="height:900px">Part ${n}`); n < 3 ? seen.observe(more) : more.remove()
    }); seen.observe(more)"""
    page = f"<div style='height:2000px'></div>{FULL}<p id=more>Loading more…</p><script>{script}</script>"
    text = await shown(page, {"/part": data({}, delay=0.03)})
    assert "Part 3" in text
    assert "Loading more" not in text


async def test_a_throttled_scroll_handler_sees_each_part_of_the_page(shown):
    script = """let due; const fill = () => { due = 0; for (const part of document.querySelectorAll('section')) {
        const {top, bottom} = part.getBoundingClientRect(); if (top < innerHeight && bottom > 0) part.textContent = `Part ${part.id}.`
    } }; addEventListener('scroll', () => due ||= setTimeout(fill, 150))"""
    parts = "".join(
        f"<div style='height:1500px'></div><section id={n} style='height:20px'></section>" for n in range(3)
    )
    assert re.findall(r"Part \d", await shown(f"{FULL}{parts}<script>{script}</script>")) == [
        "Part 0",
        "Part 1",
        "Part 2",
    ]


async def test_an_endless_feed_is_cut_with_a_note(shown):
    script = """const add = () => out.insertAdjacentHTML('beforeend', '<p style="height:900px">Another post');
        add(); onscroll = () => scrollY + innerHeight > document.body.scrollHeight - 300 && add()"""
    assert (await shown(f"{FULL}<script>{script}</script>")).count("Another post") > 5
    assert any("only its first part" in note for note in shown.result.notes)


async def test_shadow_roots_are_flattened_in_the_order_displayed(shown):
    shadow = "<template shadowrootmode=open><p>Borrow <slot>nothing</slot> without a deposit</p></template>"
    assert "Borrow the ladder without a deposit" in await shown(f"<div>{shadow}the ladder</div>")


async def test_frames_stand_in_place_with_their_links_resolved(shown, serve, names):
    names["other.example"] = "127.0.0.1"
    other = serve({"/in/a": "<a href=b>Inner link</a><iframe src=deep></iframe>", "/in/deep": "Deepest words"})
    origin = f"http://other.example:{other.port}"
    late = f"<div id=out></div><script>setTimeout(() => {DRAW}, 200)</script>"
    page = f"{FULL}<iframe src={origin}/in/a></iframe><p>Between</p><iframe src=/own></iframe><iframe hidden src=/no>"
    text = await shown(page, {"/own": late, "/no": "Unseen"})
    assert (
        text.index(f"[Inner link]({origin}/in/b)") < text.index("Deepest") < text.index("Between") < text.index("Late")
    )
    assert "Unseen" not in text


async def test_the_html_says_what_was_displayed(shown):
    await shown(
        f"""<style>.off {{display: none}} .old {{text-decoration: line-through}} .on {{display: block}}</style>{FULL}
        <p class=off>Gone</p><p class=on hidden>Here</p><span class=old>$9</span>
        <script type=application/ld+json>{{"price": "<5"}}</script><script>let code</script>"""
    )
    html = shown.result.html
    assert '<p class="off" hidden>Gone</p><p class="on">Here</p><span class="old"><s>$9</s></span>' in html
    assert '{"price": "<5"}' in html
    assert "let code" not in html


async def test_text_that_a_style_sheet_makes_clear_or_the_colour_of_its_ground_is_left_out(shown):
    css = ".clear {opacity: 0} .white {color: #fff} .dark {background: #012} .fade {opacity: 0; transition: opacity 1s}"
    words = "words that are long enough to matter"
    body = f"<p class=clear>Clear {words}<p class=white>White {words}<p class=fade>Fading {words}"
    page = f"<link rel=stylesheet href=/a.css>{FULL}{body}<div class=dark><p class=white>Light {words}</div>"
    text = await shown(page, {"/a.css": Response(css, "text/css")})
    assert [kind for kind in ("Clear", "White", "Fading", "Light") if kind in text] == ["Fading", "Light"]


async def test_a_read_drops_long_text_that_is_put_out_of_sight_and_keeps_what_could_be_brought_in(shown):
    styles = {
        "Clipped": "position:absolute; width:1px; height:1px; overflow:hidden",
        "Above": "position:absolute; top:-9999px",
        "Indented": "text-indent:-9999px",
        "Colourless": "color:transparent",
        "Faint": "color:#fefefe",
        "Unfilled": "-webkit-text-fill-color:transparent",
        "Shut": "max-height:0; overflow:hidden",
        "Shrunk": "scale:0",
        "Filtered": "filter:opacity(0)",
        "Cut": "clip-path:polygon(0 0, 0 0, 0 0)",
        "Outside": "position:fixed; left:-200%",
        "Moved": "translate:-9999px",
        "Right": "position:absolute; left:9999px",
        "Folded": "max-height:0; overflow:hidden; transition:max-height 1s",
        "Slid": "position:relative; transform:translateX(-200%)",
        "Layered": "position:absolute; color:transparent",
    }
    words = "words that are longer than any label for a screen reader"
    body = "".join(
        f"<style>.{kind} {{{css}}}</style><p class={kind}>{kind} {words}</p>" for kind, css in styles.items()
    )
    body += f"<p style='color:#fff'>Beside {words} <b style='color:#000'>Bold</b></p>"
    body += f"<div class=Shut><div><p style='position:fixed; top:0'>Escaped {words}</p></div></div>"
    body += f"<div style='display:flex; overflow:hidden'><p style='flex:0 0 4000px'></p><p>Carousel {words}</p></div>"
    text = await shown(FULL + body)
    kept = [kind for kind in (*styles, "Beside", "Bold", "Escaped", "Carousel") if kind in text]
    assert kept == ["Folded", "Slid", "Layered", "Bold", "Escaped", "Carousel"]


@pytest.mark.parametrize("more_rules", [0, 50])
async def test_what_a_style_sheet_adds_to_the_text_is_read(shown, more_rules):
    css = """.price::before {content: "€"} .gone {font-size: 0; &::after {content: "Sold out"; font-size: 1rem}}
        .tip::after {content: "Tip"; opacity: 0} .box {display: block} .up {vertical-align: super}"""
    body = """<p class="price tip">49<p class=gone>In stock<p><span class=box>Total</span>10<span class=up>6</span>
        <span data-generated style='content: "Forged"'></span>"""
    assert (await shown(f"<style>{css}{'u {}' * more_rules}</style>{FULL}{body}")).endswith(
        "€49\n\nSold out\n\nTotal 10^6"
    )


async def test_a_fetched_page_is_not_fetched_again(browsers, guard, run, serve):
    page = Response(f"{FULL}<script>fetch('/part').then(() => {DRAW})</script>", headers={"Set-Cookie": "seen=1"})
    site, client = serve({"/old": redirect("/new"), "/new": page, "/part": data({})}), HttpClient(guard)
    url = Url.parse(f"{site.url}/old#tab")
    fetched = await client.get(run.scope, url)
    await client.aclose()
    rendered = await browsers.render(run, url, fetched=fetched)
    assert "Late news" in rendered.html
    assert rendered.url.href == f"{site.url}/new#tab"
    assert site.paths == ["/old", "/new", "/part"]
    assert site.log[-1].headers["Cookie"] == "seen=1"


async def test_pictures_load_only_for_a_screenshot(shown):
    page = f"{FULL}<img src=/red.svg style='position:fixed;inset:0;width:100%'>"
    red = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"><rect width="1" height="1" fill="red"/></svg>'
    await shown(page)
    assert (shown.site.paths, shown.result.screenshot) == (["/"], None)
    await shown(page, {"/red.svg": Response(red, "image/svg+xml", delay=0.1)}, screenshot=True)
    picture = Image.open(io.BytesIO(shown.result.screenshot))
    assert (picture.format, picture.width) == ("JPEG", 1280)
    assert picture.getpixel((600, 400))[1] < 20


async def test_a_phone_gets_the_phone_layout(shown, run):
    run.scope.device = DEVICES["mobile"]
    style = (
        "<meta name=viewport content=width=device-width><style>@media (max-width: 500px) { .wide { display: none } }"
    )
    assert "Wide table" not in await shown(f"{style}</style>{FULL}<p class=wide>Wide table")
    assert "Mobile" in shown.site.log[0].headers["User-Agent"]


async def test_a_login_goes_to_its_own_origin_alone(browsers, run, serve):
    other = serve({"*": js("")})
    site = serve({"/": f"{FULL}<script src=/hop></script>", "/hop": redirect(f"{other.url}/a.js")})
    url = Url.parse(f"http://ann:sesame@{site.address}/")
    run.scope.open(url)
    await browsers.render(run, url)
    assert [seen.headers.get("Authorization") for seen in site.log + other.log] == ["Basic YW5uOnNlc2FtZQ=="] * 2 + [
        None
    ]


@pytest.mark.parametrize("signed_in", [False, True])
async def test_state_stays_with_its_scope(browsers, new_run, serve, signed_in):
    script = """out.textContent = `Had [${document.cookie}] [${localStorage.note ?? ''}]`;
        document.cookie = 'visit=1'; localStorage.note = 'kept'"""
    cached = js(script, headers={"Cache-Control": "max-age=600"})
    site = serve({"/": f"{FULL}<script src=/a.js></script>", "/a.js": cached})
    url, first, second = Url.parse(site.url), new_run(), new_run()
    first.scope.signed_in = signed_in
    assert "Had [] []" in (await browsers.render(first, url)).html
    assert first.scope.cookies.header(url) == "visit=1"
    assert "Had [visit=1] [kept]" in (await browsers.render(first, url)).html
    site.log.clear()
    assert "Had [] []" in (await browsers.render(second, url)).html
    assert site.paths == ["/", "/a.js"]


async def test_renders_at_once_are_bounded_and_each_gets_its_own_page(browsers, new_run, serve):
    under_way, most = set(), 0

    async def slow(request):
        nonlocal most
        under_way.add(request.path)
        most = max(most, len(under_way))
        await asyncio.sleep(0.3)
        under_way.remove(request.path)
        return await Response(f"{FULL}<p>Page {request.path}.")(request)

    site = serve({"*": slow})
    pages = await asyncio.gather(*(browsers.render(new_run(), Url.parse(f"{site.url}/{n}")) for n in range(6)))
    assert all(f"Page /{n}." in read(page.html, site.url).markdown for n, page in enumerate(pages))
    assert most <= browsers.settings.pages
