"""One script for each task, named after it. They see snapshots, and nothing of the page's code."""

import calendar
import re
from collections.abc import Awaitable, Callable
from datetime import datetime

from screen import Line, Screen

Solver = Callable[[Screen], Awaitable[None]]
SOLVERS: dict[str, Solver] = {}


def task(solver: Solver) -> Solver:
    SOLVERS[solver.__name__.replace("_", "-")] = solver
    return solver


async def submit(s: Screen) -> None:
    await s.click("Submit", "button")


async def fill(s: Screen, *texts: str) -> None:
    for field, text in zip(s.all("textbox"), texts, strict=False):
        await s.do("fill", field, text=text)


async def pick_date(s: Screen, field: Line, date: str) -> None:
    wanted = datetime.strptime(date, "%m/%d/%Y")
    await s.do("click", field)
    months = "|".join(calendar.month_name[1:])
    while (shown := datetime.strptime(s.text(rf"^({months}) \d+$").name, "%B %Y")) != wanted.replace(day=1):
        await s.click("Prev" if shown > wanted else "Next")
    await s.click(str(wanted.day), "link")


async def slide(s: Screen, wanted: str) -> None:
    handle = s.one(hint="slider-handle")
    distance = int(wanted) - int(s.after(handle)[0].name)
    for start in range(0, abs(distance), 100):
        key = "ArrowRight" if distance > 0 else "ArrowLeft"
        await s.do("press", handle, key=key, count=min(100, abs(distance) - start))


@task
async def click_button(s: Screen) -> None:
    await s.click(*s.asks(r'"(.*)"'), "button")


@task
async def click_link(s: Screen) -> None:
    await s.click(*s.asks(r'"(.*)"'))


@task
async def click_checkboxes(s: Screen) -> None:
    for name in s.asks(r"Select (.*) and click")[0].split(", "):
        if name != "nothing":
            await s.do("check", s.one("checkbox", name))
    await submit(s)


@task
async def click_option(s: Screen) -> None:
    await s.do("check", s.one("radio", *s.asks(r"Select (.*) and click")))
    await submit(s)


@task
async def choose_list(s: Screen) -> None:
    await s.do("select", s.one("combobox"), text=s.asks(r"Select (.*) from")[0])
    await submit(s)


@task
async def click_scroll_list(s: Screen) -> None:
    wanted = s.asks(r"Select (.*) from the scroll")[0]
    options = re.findall(r'"([^"]+)"', s.one("listbox").states.partition("[hint")[0])
    await s.do("select", s.one("listbox"), values=[name for name in options if f", {name}, " in f", {wanted}, "])
    await submit(s)


@task
async def click_dialog_2(s: Screen) -> None:
    (label,) = s.asks(r'"(.*)"')
    await s.click("Close" if label == "x" else label, "button")


async def search_tabs(s: Screen) -> None:
    (name,) = s.asks(r'"(.*)"')
    for tab in s.all("tab"):
        if not s.all("clickable", name):
            await s.do("click", tab)
    await s.click(name, "clickable")


SOLVERS["click-tab-2"] = SOLVERS["click-collapsible-2"] = search_tabs


@task
async def click_menu(s: Screen) -> None:
    *path, last = s.asks(r"Select (.*)")[0].split(">")
    for name in path:
        await s.do("hover", s.all("menuitem", name)[-1])
    await s.do("click", s.all("menuitem", last)[-1])


@task
async def enter_date(s: Screen) -> None:
    await fill(s, datetime.strptime(s.asks(r"Enter (\S+)")[0], "%m/%d/%Y").date().isoformat())
    await submit(s)


@task
async def enter_time(s: Screen) -> None:
    await fill(s, datetime.strptime(s.asks(r"Enter (.*) as")[0], "%I:%M %p").strftime("%H:%M"))
    await submit(s)


@task
async def enter_password(s: Screen) -> None:
    await fill(s, *s.asks(r'"(.*)"') * 2)
    await submit(s)


@task
async def login_user_popup(s: Screen) -> None:
    for field, text in zip(s.all("textbox"), s.asks(r'"(.*)" and the password "(.*)"'), strict=True):
        await s.do("click", field)
        if s.all("button", "Cancel"):
            await s.click("Cancel")
        await s.do("fill", field, text=text)
    await s.click("OK")


@task
async def use_autocomplete(s: Screen) -> None:
    start, end = s.asks(r'starts with "(.*?)"(?: and ends with "(.*?)")?')
    await s.do("type", s.one("textbox"), text=start)
    await s.do("click", next(i for i in s.all() if i.name.startswith(start) and i.name.endswith(end or "")))
    await submit(s)


@task
async def use_slider(s: Screen) -> None:
    await slide(s, *s.asks(r"Select (-?\d+)"))
    await submit(s)


@task
async def use_spinner(s: Screen) -> None:
    wanted = int(s.asks(r"Select (-?\d+)")[0])
    for _ in range(abs(wanted)):
        await s.do("click", s.all("button")[wanted < 0])
    await submit(s)


@task
async def form_sequence(s: Screen) -> None:
    value, nth = s.asks(r"Select (-?\d+).* the (\d)")
    await slide(s, value)
    await s.do("check", s.all("checkbox")[int(nth) - 1])
    await submit(s)


@task
async def choose_date(s: Screen) -> None:
    await pick_date(s, s.one("textbox"), *s.asks(r"Select (\S+)"))
    await submit(s)


@task
async def book_flight(s: Screen) -> None:
    best, *places, date = s.asks(r"Book the (\w+) .* from: (.*) to: (.*) on (\S+)\.")
    for field, place in zip(s.all("textbox"), places, strict=False):
        await s.do("fill", field, text=place)
        code = f"({place})" if re.fullmatch("[A-Z]{3}", place) else place
        await s.do("click", next(item for item in s.all() if code in item.name))
    await pick_date(s, s.all("textbox")[2], date)
    await s.click("Search")
    offers = [button for button in s.all("button") if "$" in button.name]
    if best == "cheapest":
        costs = [int(offer.name.rpartition("$")[2]) for offer in offers]
    else:
        costs = [int(h) * 60 + int(m) for line in s.lines for h, m in re.findall(r"(\d+)h (\d+)m", line.name)]
    await s.do("click", offers[costs.index(min(costs))])


@task
async def search_engine(s: Screen) -> None:
    query, nth = s.asks(r'enter "(.*?)".* the (\d+)')
    await fill(s, query)
    await s.click("Search")
    page, place = divmod(int(nth) - 1, 3)
    if page:
        await s.click(str(page + 1), "link")
    await s.do("click", s.all("link")[place])


@task
async def email_inbox(s: Screen) -> None:
    sender, read_options = s.asks(r"email by (.*?) and (.*)")
    name = s.text(f"^{sender}$")
    if "trash" in read_options or "star" in read_options:
        icon = "trash" if "trash" in read_options else "star"
        return await s.do("click", next(line for line in s.after(name) if icon in line.state("hint")))
    await s.do("click", s.lines[len(s.lines) - len(s.after(name)) - 2])
    if reply := re.search(r'text "(.*)"', read_options):
        await s.click("Reply")
        await s.do("fill", s.all("textbox")[-1], text=reply[1])
    else:
        await s.click("Forward")
        await s.do("fill", s.one("textbox"), text=read_options.rstrip(".").split()[-1])
    return await s.do("click", s.one(hint="send"))


@task
async def social_media(s: Screen) -> None:
    user, label = s.asks(r'user (@\w+), click on the "(.*)"')
    icon = label.lower() if label in ("Reply", "Retweet", "Like") else "more"
    await s.do("click", next(line for line in s.after(s.text(rf"{user}\b")) if icon in line.state("hint")))
    if icon == "more":
        await s.do("click", next(line for line in s.all() if line.name.startswith(label)))


@task
async def navigate_tree(s: Screen) -> None:
    (name,) = s.asks(r'"(.*)"')
    opened = set()
    while not s.all(name=name):
        folder = next(line for line in s.all(hint="itarea") if line.ref not in opened)
        opened.add(folder.ref)
        await s.do("click", folder)
    await s.click(name)


@task
async def read_table_2(s: Screen) -> None:
    table = dict(line.name.split(" | ") for line in s.lines if line.role == "row")
    await fill(s, *(table[line.name[:-1]] for line in s.lines if line.name[:-1] in table))
    await submit(s)


@task
async def copy_paste(s: Screen) -> None:
    await s.do("press", s.one(hint="to-copy"), key="Control+a")
    await s.do("press", key="Control+c")
    await s.do("press", s.one(hint="answer"), key="Control+v")
    await submit(s)


@task
async def scroll_text(s: Screen) -> None:
    words = re.findall(r"\w+", s.one("textbox").state("value"))
    await s.do("fill", s.one(hint="answer"), text=words[0 if "first" in s.lines[0].name else -1])
    await submit(s)


@task
async def sign_agreement(s: Screen) -> None:
    if name := re.search(r'name "(.*?)"', s.lines[0].name):
        await s.do("scroll", s.one("textbox"), dy=5000)
        await s.do("fill", s.all("textbox")[1], text=name[1])
    await s.click(s.asks(r"(?i)(agree|cancel)\W*(?:button\W*)?$")[0].title(), "button")


@task
async def drag_box(s: Screen) -> None:
    await s.do("drag", s.one(name="s"), toRef=s.one(name="L").ref)
    await submit(s)


@task
async def drag_sort_numbers(s: Screen) -> None:
    for place in range(len(s.all("listitem"))):
        items = s.all("listitem")[place:]
        if (lowest := min(items, key=lambda item: int(item.name))) is not items[0]:
            await s.do("drag", lowest, toRef=items[0].ref, toX=20, toY=2)
    await submit(s)


@task
async def guess_number(s: Screen) -> None:
    low, high = 0, 9
    while not s.all(name="START"):
        guess = (low + high) // 2
        await s.do("fill", s.one("spinbutton"), text=str(guess))
        await submit(s)
        higher = any("higher than" in line.name for line in s.lines)
        low, high = (guess + 1, high) if higher else (low, guess - 1)


@task
async def terminal(s: Screen) -> None:
    (extension,) = s.asks(r"(\.\w+)?$")
    await s.do("type", s.one("textbox"), text="ls\n")
    listing = s.after(s.text(r"\$ ls"))[0].name.split()
    name = next(name for name in listing if (name.endswith(extension) if extension else "." not in name))
    await s.do("type", text=f"rm {name}\n")


@task
async def phone_book(s: Screen) -> None:
    name, detail = s.asks(r"Find (\S+) .* their (\w+)")
    while not any(line.role == "heading" and line.name == name for line in s.lines):
        await s.click(">")
    await s.do("click", s.after(s.text(f"^{detail.title()}:"))[0])


@task
async def multi_layouts(s: Screen) -> None:
    genre, director, year = s.asks(r"for (.*) movies directed by (.*) from year (\d+)")
    labels = [line for line in s.lines[1:] if re.search("(?i)genre|director|year|released", line.name)]
    for label, field in zip(labels, s.all("textbox"), strict=True):
        kind = label.name.lower()
        await s.do("fill", field, text=genre if "genre" in kind else director if "director" in kind else year)
    await s.do("click", next(line for line in s.all() if line.name in ("Submit", "Search", "Go!")))


@task
async def odd_or_even(s: Screen) -> None:
    for odd, even in zip(s.all("button", "Odd"), s.all("button", "Even"), strict=True):
        number = s.after(next(line for line in s.lines if line.ref == odd.ref))[0]
        await s.do("click", odd if int(number.name) % 2 else even)
    await submit(s)
