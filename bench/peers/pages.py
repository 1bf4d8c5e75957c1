"""Writes the scripted sites that the jobs read. Each page's text holds a mark that only a right answer has."""

import io
import random

from PIL import Image

WORDS = (  # noqa: SIM905
    "harbour tide berth vessel cargo pilot channel anchor crane quay customs manifest ballast draught mooring "
    "fender lock basin dredge beacon chart current swell the of and to in is for with at from by on"
).split()
MIXED_PAGES, HEAVY_PAGES = 50, 20
MENU = "<nav>" + "".join(f"<a href='#{word}'>{word.title()}</a> " for word in WORDS[:12]) + "</nav>"
FOOTER = "<footer><p>Harbour office. Open on weekdays from eight.</p></footer>"
STEPS = (
    ("Your name", "Full name"),
    ("Your vessel", "Vessel name"),
    ("Your cargo", "Cargo kind"),
    ("Your arrival", "Arrival day"),
    ("Your agent", "Agent name"),
)


def mark(number):
    return f"Berth{number}x is confirmed"


def prose(seed, paragraphs):
    pick = random.Random(seed).choices
    return "".join(f"<p>{' '.join(pick(WORDS, k=60)).capitalize()}.</p>" for _ in range(paragraphs))


def article(number):
    return f"<h1>Notice {number}</h1>{prose(number, 8)}<p id=done>{mark(number)}.</p>"


def document(body, head=""):
    return f"<!doctype html><html lang=en><meta charset=utf-8><title>Harbour</title>{head}<body>{body}"


def drawn(number, then=""):
    """Drawn by script from a request that takes 50 ms."""
    fetch = f"fetch('/slow/{number}.txt').then(r => r.text())"
    return f"<main id=app></main><script>{fetch}.then(html => {{ app.innerHTML = html; {then} }})</script>"


def files():
    for number in range(MIXED_PAGES):
        yield f"slow/{number}.txt", article(number)
        yield f"drawn/{number}.html", document(drawn(number))
    yield from _mixed()
    yield from _heavy()
    rows = "".join(
        f"<tr><td><a href=/{n}>Berth {n}</a><td>{n * 7} m<td><input aria-label='Note {n}'>" for n in range(30)
    )
    button = "<button id=add onclick='out.textContent = `Count ${++window.n}.`'>Add</button><p id=out></p>"
    yield "counter.html", document(f"<h1>Berths</h1>{button}<table>{rows}</table><script>n = 0</script>")
    yield from _form()


def _mixed():
    links = "".join(f"<li><a href='/mixed/{number}.html'>Notice {number}</a>" for number in range(1, MIXED_PAGES))
    yield "mixed/index.html", document(f"<main>{article(0)}<ul>{links}</ul></main>")
    for number in range(1, MIXED_PAGES):
        body = drawn(number) if number % 5 == 2 else f"<main>{article(number)}</main>"
        yield f"mixed/{number}.html", document(MENU + body + FOOTER)


def _heavy():
    noise = random.Random(0).randbytes
    for number in range(HEAVY_PAGES):
        pictures = "".join(f"<img src='/slow/{number}-{n}.jpg' width=300 height=200 alt=''>" for n in range(8))
        style = f"<style>@font-face {{font-family: H; src: url(/slow/{number}.woff2)}} body {{font-family: H}}</style>"
        poll = "<script>(function poll() { fetch('/poll').finally(() => setTimeout(poll, 200)) })()</script>"
        yield f"heavy/{number}.html", document(MENU + drawn(number) + pictures + FOOTER + poll, style)
        yield f"slow/{number}.woff2", noise(40_000)
        for n in range(8):
            Image.frombytes("RGB", (300, 200), noise(180_000)).save(jpeg := io.BytesIO(), "JPEG")
            yield f"slow/{number}-{n}.jpg", jpeg.getvalue()
    yield "poll", "{}"


def _form():
    for number, (title, label) in enumerate(STEPS):
        field = f"<label>{label} <input name=answer></label> <button>Continue</button>"
        step = f"<h1>{title}</h1>{prose(number, 1)}<form action='/form/{number + 1}.html'>{field}</form>"
        yield f"form/{number}.html", document(f"{MENU}<main>{step}</main>{FOOTER}")
    yield f"form/{len(STEPS)}.html", document(f"{MENU}<main><h1>{mark(0)}</h1></main>{FOOTER}")


def write(folder, next_site=None):
    if next_site:
        (folder / "next").symlink_to(next_site)
    for name, body in files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(body.encode() if isinstance(body, str) else body)
    return folder
