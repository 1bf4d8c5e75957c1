"""The jobs. Each yields one figure a round for a contender, and raises `Wrong` if an answer is not right."""

import asyncio
import json
import re
import subprocess
from dataclasses import dataclass
from functools import partial

import turbohtml

from bench.peers import contenders, pages
from bench.peers.contenders import ref
from bench.peers.install import MODULES
from bench.plain import pages_near
from bench.sites import PYTHON_DOCS

# An agent thinks between calls.
PAUSE_SECONDS = 0.5


class Wrong(Exception):
    pass


@dataclass(frozen=True)
class Sites:
    docs: str
    slow_docs: str
    scripted: str
    slow_scripted: str


def words(text):
    return set(re.findall(r"[a-z]{4,}", text.lower()))


def docs_pages(sites, size=100_000):
    """Each with the words of its paragraphs."""
    for path in pages_near(PYTHON_DOCS, size, 10):
        paragraphs = turbohtml.parse(path.read_text()).select("[role=main] p")
        yield f"{sites.docs}/{path.relative_to(PYTHON_DOCS)}", words(" ".join(each.text for each in paragraphs))


def check_words(texts, wanted):
    if (share := len(wanted & words(texts[0])) / len(wanted)) < 0.97:
        raise Wrong(f"{share:.0%} of the page's words")


def check_marks(texts, numbers):
    whole = "\n".join(texts)
    if missing := [number for number in numbers if pages.mark(number) not in whole]:
        raise Wrong(f"{len(missing)} of {len(numbers)} pages lack their text: {whole[:100]!r}")


async def one_page(peer, sites, size=100_000):
    for url, wanted in list(docs_pages(sites, size)) * 4:
        seconds, texts = await peer.read(url)
        check_words(texts, wanted)
        yield seconds


async def crawl_docs(peer, sites):
    for _ in range(6):
        seconds, texts = await peer.crawl(f"{sites.slow_docs}/", 100, 8)
        if (count := len({text for text in texts if len(text) > 100})) < 95:
            raise Wrong(f"{count} different pages of 100: {texts[:1]!r:.100}")
        yield seconds


async def click(peer, sites):
    button = ref(await peer.open(f"{sites.scripted}/counter.html"), "Add")
    for count in range(1, 61):
        seconds, texts = await peer.click(button)
        if f"Count {count}." not in texts[0]:
            raise Wrong(f"click {count} is not shown")
        yield seconds


async def drawn(peer, sites, pause=PAUSE_SECONDS, folder="drawn"):
    for number in range(21):
        await asyncio.sleep(pause)
        seconds, texts = await peer.read(f"{sites.scripted}/{folder}/{number}.html")
        check_marks(texts, [number])
        yield seconds


async def crawl_mixed(peer, sites):
    for _ in range(6):
        await asyncio.sleep(2 * PAUSE_SECONDS)
        seconds, texts = await peer.crawl(f"{sites.slow_scripted}/mixed/", pages.MIXED_PAGES, 8)
        check_marks(texts, range(pages.MIXED_PAGES))
        yield seconds


async def heavy(peer, sites):
    numbers = range(pages.HEAVY_PAGES)
    for _ in range(6):
        await asyncio.sleep(2 * PAUSE_SECONDS)
        seconds, texts = await peer.read_many([f"{sites.slow_scripted}/heavy/{n}.html" for n in numbers], 4)
        check_marks(texts, numbers)
        yield seconds


def tokens(texts):
    """As o200k_base counts them."""
    count = "console.log(require('gpt-tokenizer').countTokens(JSON.parse(fs.readFileSync(0)).join('\\n')))"
    return int(subprocess.check_output(["node", "-e", count], input=json.dumps(texts), text=True, cwd=MODULES.parent))


async def page_tokens(peer, sites):
    for url, wanted in docs_pages(sites):
        _, texts = await peer.read(url)
        check_words(texts, wanted)
        yield tokens(texts)


async def form_tokens(peer, sites):
    for _ in range(2):
        replies = [await peer.open(f"{sites.scripted}/form/0.html")]
        for _title, label in pages.STEPS:
            replies += await peer.answer(ref(replies[-1], label), "Ada", ref(replies[-1], "Continue"))
        check_marks(replies[-1:], [0])
        yield tokens(replies)


@dataclass(frozen=True)
class Job:
    title: str
    rounds: object
    # The method that a contender must have.
    needs: str
    peers: dict
    unit: str = "ms"


_SNAPSHOTS = {"Playwright MCP": contenders.PLAIN["Playwright MCP"]}
JOBS = {
    "page": Job("one python3.11-doc page of 100 KB to Markdown", one_page, "read", contenders.PLAIN),
    "page-50": Job("one python3.11-doc page of 50 KB", partial(one_page, size=50_000), "read", contenders.PLAIN),
    "page-400": Job("one python3.11-doc page of 400 KB", partial(one_page, size=400_000), "read", contenders.PLAIN),
    "crawl": Job("crawl 100 python3.11-doc pages, 20 ms latency, 8 at a time", crawl_docs, "crawl", contenders.PLAIN),
    "click": Job("click, then see the result", click, "click", contenders.PLAIN),
    "drawn": Job("page drawn after a 50 ms request, calls 0.5 s apart", drawn, "read", contenders.SCRIPTED),
    "drawn-again": Job(
        "page drawn after a 50 ms request, calls back to back", partial(drawn, pause=0), "read", contenders.SCRIPTED
    ),
    "next": Job(
        "a Next.js page that hydrates and then makes a 50 ms request, back to back",
        partial(drawn, pause=0, folder="next"),
        "read",
        contenders.SCRIPTED,
    ),
    "mixed": Job("crawl 50 pages, 10 of them scripted", crawl_mixed, "crawl", contenders.MIXED),
    "heavy": Job(
        "20 scripted pages with images, fonts and a poll, 4 at a time", heavy, "read_many", contenders.SCRIPTED
    ),
    "page-tokens": Job("tokens to read a docs page", page_tokens, "read", _SNAPSHOTS, "tokens"),
    "form-tokens": Job("tokens to finish a five-step form", form_tokens, "answer", _SNAPSHOTS, "tokens"),
}
