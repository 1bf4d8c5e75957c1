import pytest

from browsergate.content import ScriptSummary, script_render_reason
from tests.content.pages import APP, PROSE, page

LONG = PROSE * 15
MENU_SCRIPT = "document.querySelector('.menu').onclick = e => e.target.classList.toggle('open')"

REPLACED = [
    ("<p>Price: <span id=p>$39.00</span>", "load().then(j => {p.textContent = j})"),
    ("<div class=cost><b>39,00 €</b></div>", "document.querySelector('.cost b').innerText = now()"),
    ("<p data-level>In stock", "$('[data-level]').text(level)"),
    ("<p>Seats left: <span id=seats>12</span>", "const e = document.getElementById('seats'); e.innerHTML = n"),
    ("<p class=gate-status>Open", "for (const e of document.getElementsByClassName('gate-status')) e.textContent = s"),
    ("<p>$39.00", "fetch('/p').then(r => r.text()).then(t => document.body.firstChild.textContent = t)"),
    ("<form><span class=price>$39</span></form>", "import './shop.js'"),
    ("<p class=price>$39", "document.querySelector('.price').firstChild.data = now"),
    ("<p>Price: <b>$39</b>", "document.getElementsByTagName('b')[0].textContent = now"),
    ("<table><tr><th>Item<th>Cost<tr><td>Rope<td>€39</table>", "fees.rows[1].cells[1].textContent = now"),
    ("<p><live-price>$39</live-price>", "customElements.define('live-price', class { go() { this.innerText = now } })"),
    ("<p id=p>$39", "const s = document.createElement('script'); s.src = '/shop.js'; document.head.appendChild(s)"),
    ("<p id=old>$39</p><p id=new hidden>$49</p>", "old.hidden = true"),
    ("<p class=old>$39</p><p>$49</p>", "document.querySelector('.old').remove()"),
    ("<p>Delivery: <span id=day>Monday</span>", "day.textContent = next"),
    ("<p class=sum>Rs. 1,900", "$('.sum').text(now)"),
    ("<ul id=boats><li>Ketch</ul>", "document.getElementById('boats').append(item)"),
    ("<p>$39</p><p hidden>$49</p>", "document.documentElement.className = 'sale'"),
]


@pytest.mark.parametrize(("main", "code"), REPLACED)
def test_a_value_that_an_inline_script_replaces_needs_a_browser(main, code):
    assert page(main + LONG, after=f"<script>{code}</script>").render_reason


@pytest.mark.parametrize(("main", "code"), REPLACED)
def test_an_external_script_decides_whether_a_value_needs_a_browser(main, code):
    found = page(main + LONG, after=APP)
    assert (found.render_reason, found.scripts_to_check) == (None, ("https://harbour.example/app.js",))
    assert script_render_reason(found, [ScriptSummary.parse(code.encode())])
    assert script_render_reason(found, [ScriptSummary.parse(MENU_SCRIPT.encode())]) is None


def test_a_handler_that_runs_unasked_counts_as_a_script():
    assert page(f"<p id=p>$39<img src=/x onerror='p.textContent = now'>{LONG}").render_reason


@pytest.mark.parametrize(
    "code",
    [
        "document.getElementById('year').textContent = new Date().getFullYear()",
        "document.documentElement.classList.replace('no-js', 'js'); menu.classList.add('ready')",
        "const s = document.createElement('script'); s.src = 'https://stats.example/count.js'",
    ],
)
def test_a_script_that_works_elsewhere_leaves_a_price_alone(code):
    assert page(f"<p id=p>$39</p><p hidden>$49</p>{LONG}", after=f"<script>{code}</script>").render_reason is None


def test_a_script_that_could_not_be_read_puts_a_price_in_doubt():
    assert script_render_reason(page(f"<p id=p>$39{LONG}", after=APP), [None])


@pytest.mark.parametrize(
    ("main", "scripts"),
    [
        ("<p class=price>$39", '<script id=__NEXT_DATA__ type="application/json">{}</script>' + APP),
        ("<p><b data-count=1500>0</b> boats", APP),
        ("<p x-text=price>$39", APP),
        ("<p class=price>$39", "".join(f"<script src=/{number}.js></script>" for number in range(13))),
    ],
)
def test_a_price_in_an_application_needs_a_browser(main, scripts):
    assert page(main + LONG, after=scripts).render_reason


@pytest.mark.parametrize(
    ("main", "scripts"),
    [
        (
            "<p>The new quay cost <b>$4 million</b>, and a berth there is $39 a night for boats under twelve metres.",
            APP,
        ),
        ("<h2 id=s2>Step 2</h2><pre id=c>$39</pre>", APP),
        ("<aside><p class=price>$39</aside>", APP),
        ("<p class=price>$39", "<script src=/js/jquery-3.7.1.min.js></script><script src=/analytics.js></script>"),
    ],
)
def test_most_pages_need_no_script_read(main, scripts):
    found = page(main + LONG, after=scripts)
    assert (found.render_reason, found.scripts_to_check) == (None, ())
