"""Whether reading time grows in step with size, for markup that has made readers quadratic."""

import time

from browsergate.content import answering, read

REPEATED = [
    "<p>Some words, and a full stop.</p>",
    "<h1>Title</h1><div id=a></div>",
    "<main>a</main>",
    "<nav class=share>a</nav>",
    "<p hidden class=a>a</p>",
    "<span>a</span><sup>2</sup>",
    "<a href=/a><p>card</p></a><img src=a alt=a>",
    "<table><tr><td>a<td><i class=check></i></table>",
    "<div class=grid-cols-2><b>a</b><b>1</b></div>",
    "<code><b>a</b></code>",
    "<div class=skeleton></div>",
    "<button>Accept cookies</button>",
    "<style>.a p{display:none}</style><p class=a>",
    "Loading...<br>",
    "<style>b::after{content:'new'}</style><b>a</b>",
    "<b style='white-space:pre;text-decoration:line-through'><p>a\nb</p></b>",
    "<noscript><a href=/a>a</a></noscript>",
    "<p>```a</p><br><br>",
    "[{{ *",
    "<b>$1</b> ",
    "<span id=a class=price>$1</span>",
    "<a class=pager href=/a>Next</a>",
    "<style>.a{color:#fff}</style><p class=a>white</p>",
    "<link rel=stylesheet href=a.css><iframe src=//b.example></iframe>",
    "<div class=comment><p>A remark.</p></div>",
]


def seconds(part: str, count: int) -> float:
    start, html = time.thread_time(), f"<script src=/app.js></script><div>{part * count}</div>"
    answering(read(html, "https://harbour.example/", links=True).markdown, "words")
    return time.thread_time() - start


for part in REPEATED:
    small = min(seconds(part, 4_000) for _ in range(3))
    print(f"{seconds(part, 40_000) / small:5.1f} times as long for ten times {part}")
