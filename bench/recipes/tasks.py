"""The tasks. Each is done once by script, and judged by what its application has stored."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field

from bench.apps import servers
from bench.apps.servers import query

SECRET = "{{secret:app}}"


@dataclass
class RecipeTask:
    name: str
    record: Callable
    # Takes the application's folder and the values, and says whether the task was done with those.
    judge: Callable
    # For the recording, the replay, the rearranged page, and the page without the task's control.
    values: list[dict]
    # The name of the control that is taken away. It may hold parameters.
    control: str


@dataclass
class AppUnderTest:
    serve: Callable
    tasks: list[RecipeTask]
    sign_in: Callable | None = None
    prepare: Callable = lambda folder: None
    # React and Svelte break if their nodes are moved, so those pages only get new ids and classes.
    server_rendered: bool = True
    # The ids that the application's own scripts look up.
    keep: list[str] = field(default_factory=list)


def values(names, rows):
    return [dict(zip(names.split(), row, strict=True)) for row in rows]


def downloads(folder):
    return sorted((folder / "state" / "files").rglob("*.*"), key=lambda path: path.stat().st_mtime)


async def django_sign_in(caller):
    await caller.open("/admin/")
    await caller.do("fill", '"Username:"', text="ann")
    await caller.do("fill", '"Password:"', text=SECRET)
    await caller.do("click", 'button "Log in"')


def django_prepare(folder):
    for name in ("Divers", "Cooks", "Welders", "Clerks", "Porters", "Tug crew"):
        query(folder / "db.sqlite3", "insert into auth_group (name) values (?)", name)


def django_groups(folder):
    return [name for (name,) in query(folder / "db.sqlite3", "select name from auth_group")]


def django_has_renamed(folder, group, name):
    return name in django_groups(folder) and group not in django_groups(folder)


async def django_rename(caller, group, name):
    await caller.open("/admin/auth/group/")
    await caller.do("click", f'link "{group}"')
    await caller.do("fill", 'textbox "Name:"', text=name)
    await caller.do("click", 'button "Save"')


async def django_delete(caller, group):
    await caller.open("/admin/auth/group/")
    await caller.do("check", f'checkbox "Select this object for an action - {group}"')
    await caller.do("select", 'combobox "Action:"', text="Delete selected groups")
    await caller.do("click", 'button "Go"')
    await caller.do("click", 'button "Yes, I’m sure"')


async def django_contact(caller, name, email):
    await caller.open("/admin/auth/user/")
    await caller.do("click", 'link "ann"')
    await caller.do("fill", 'textbox "First name:"', text=name)
    await caller.do("fill", 'textbox "Email address:"', text=email)
    await caller.do("click", 'button "Save"')


def django_has_contact(folder, name, email):
    return query(folder / "db.sqlite3", "select first_name, email from auth_user") == [(name, email)]


async def gitea_sign_in(caller):
    await caller.open("/user/login")
    await caller.do("fill", '"Username or Email Address"', text="ann")
    await caller.do("fill", 'textbox "Password"', text=SECRET)
    await caller.do("click", 'button "Sign In"')


async def gitea_report(caller, title, text):
    await caller.open("/ann/harbour/issues")
    await caller.do("click", 'link "New Issue"')
    await caller.do("fill", 'textbox "Title"', text=title)
    await caller.do("fill", 'textbox "Leave a comment"', text=text)
    await caller.do("click", 'button "Create Issue"')


async def gitea_close(caller, issue, comment):
    await caller.open("/ann/harbour/issues")
    await caller.do("click", f'link "{issue}"')
    await caller.do("fill", 'textbox "Leave a comment"', text=comment)
    await caller.do("click", 'button "Close with Comment"')


async def gitea_commit(caller, code, message):
    await caller.open("/ann/harbour/_edit/main/README.md")
    await caller.see("Editor content")
    await caller.do("fill", 'textbox "Editor content"', text=code)
    await caller.do("fill", 'textbox "Update README.md"', text=message)
    await caller.do("click", 'button "Commit Changes"')


def gitea_has_issue(folder, title, text):
    return query(folder / "gitea.db", "select content from issue where name = ?", title) == [(text,)]


def gitea_has_closed(folder, issue, comment):
    closed = "select name from issue join comment on issue_id = issue.id where is_closed and comment.content = ?"
    return query(folder / "gitea.db", closed, comment) == [(issue,)]


def gitea_has_commit(folder, code, message):
    def git(*arguments):
        return subprocess.check_output(["git", "-C", next(folder.rglob("harbour.git")), *arguments], text=True)

    return git("show", "main:README.md") == code and git("log", "-1", "--format=%s").strip() == message


async def wiki_sign_in(caller):
    await caller.open("/index.php?title=Special:UserLogin")
    await caller.do("fill", 'textbox "Username"', text="Ann")
    await caller.do("fill", 'textbox "Password"', text=SECRET)
    await caller.do("click", 'button "Log in"')


async def wiki_price(caller, old, new):
    await caller.open("/index.php?title=Tariffs&action=edit&vehidebetadialog=1")
    await caller.do("replace", r'textbox "Wikitext source editor"', old=f"costs {old}", text=f"costs {new}")
    await caller.do("click", 'button "Save changes"')


async def wiki_export(caller, page):
    await caller.open("/index.php?title=Special:Export")
    await caller.do("fill", 'textbox "Add pages manually:"', text=page)
    await caller.do("click", 'button "Export"')


def wiki_has_price(folder, old, new):
    ((text,),) = query(folder / "wiki.sqlite", "select cast(old_text as text) from text order by old_id desc limit 1")
    return f"costs {new}" in text and f"costs {old}" not in text and text.count("== Berth") == 60


def wiki_has_exported(folder, page):
    return any(f"<title>{page}</title>" in path.read_text() for path in downloads(folder)[-1:])


async def gradio_fee(caller, vessel, metres, season):
    await caller.open("/")
    await caller.see("Calculate")
    await caller.do("fill", 'textbox "Vessel"', text=vessel)
    await caller.do("fill", 'spinbutton "Length"', text=metres)
    await caller.do("check", f'radio "{season}"')
    await caller.do("click", 'button "Calculate"')
    await caller.do("wait", text=f"{vessel} pays")


def gradio_has_quoted(folder, vessel, metres, season):
    log = folder / "quotes.log"
    return log.exists() and log.read_text().splitlines()[-1].startswith(f"{vessel} {metres} {season} ")


async def streamlit_export(caller, port):
    await caller.open("/")
    await caller.see("Export table")
    await caller.do("click", "combobox")
    await caller.do("click", text=port)
    await caller.do("wait", text="Showing 10 berths")
    await caller.do("click", 'button "Export table"')


def streamlit_has_exported(folder, port):
    rows = [line.split(",") for path in downloads(folder)[-1:] for line in path.read_text().splitlines()[1:]]
    return len(rows) == 10 and all(row[1] == port for row in rows)


def _code(number):
    return f"# Tides\n\n    def height(hour):\n        return (hour *\n\n                {number})\n"


_ISSUES = ["Mast is loose", "Buoy is adrift", "Lamp is out", "Rope is frayed"]
_COMMENTS = ["Tightened.", "Towed back.", "New bulb.", "Reset."]
_RENAMES = [("Pilots", "Sea pilots"), ("Riggers", "Sailmakers"), ("Divers", "Salvors"), ("Cooks", "Chefs")]
_VESSELS = [("Fram", "39", "Summer"), ("Maud", "36", "Winter"), ("Gjoa", "21", "Summer"), ("Vega", "43", "Winter")]

DJANGO_RENAME = RecipeTask(
    "rename a group", django_rename, django_has_renamed, values("group name", _RENAMES), "{group}"
)
DJANGO_DELETE = RecipeTask(
    "delete a group",
    django_delete,
    lambda folder, group: group not in django_groups(folder),
    values("group", zip(["Welders", "Tug crew", "Clerks", "Porters"])),
    "Select this object for an action - {group}",
)
DJANGO_CONTACT = RecipeTask(
    "change a user's name and address",
    django_contact,
    django_has_contact,
    values("name email", [(name, f"desk{n}@example.com") for n, name in enumerate(["Anna", "Anke", "Anja", "Anouk"])]),
    "Save",
)
GITEA_REPORT = RecipeTask(
    "report an issue",
    gitea_report,
    gitea_has_issue,
    values("title text", [(title, f"Seen at berth {n}.") for n, title in enumerate(_ISSUES)]),
    "Create Issue",
)
GITEA_CLOSE = RecipeTask(
    "close an issue with a comment",
    gitea_close,
    gitea_has_closed,
    values("issue comment", zip([*_ISSUES[:3], "Tide table is an hour late"], _COMMENTS, strict=True)),
    "{issue}",
)
GITEA_COMMIT = RecipeTask(
    "edit a file in Monaco and commit",
    gitea_commit,
    gitea_has_commit,
    values("code message", [(_code(n), f"Scale the tide by {n}") for n in (2, 3, 4, 5)]),
    "Commit Changes",
)
WIKI_PRICE = RecipeTask(
    "change a price in 12 KB of wikitext",
    wiki_price,
    wiki_has_price,
    values("old new", [(f"{old} euros", f"{old + 700} euros") for old in (277, 130, 250, 160)]),
    "Save changes",
)
WIKI_EXPORT = RecipeTask(
    "export a page", wiki_export, wiki_has_exported, values("page", zip(["Harbour", "Tariffs"] * 2)), "Export"
)
GRADIO_FEE = RecipeTask(
    "calculate a fee", gradio_fee, gradio_has_quoted, values("vessel metres season", _VESSELS), "{season}"
)
STREAMLIT_EXPORT = RecipeTask(
    "filter a table and download it",
    streamlit_export,
    streamlit_has_exported,
    values("port", zip(["Kiel", "Porto", "Bergen", "Kiel"])),
    "{port}",
)

_GITEA_IDS = ["status-button", "commit-button", "comment-button", "edit_area", "file-name", "tree_path"]
APPLICATIONS = {
    "django": AppUnderTest(
        servers.django, [DJANGO_RENAME, DJANGO_DELETE, DJANGO_CONTACT], django_sign_in, django_prepare
    ),
    "gitea": AppUnderTest(servers.gitea, [GITEA_REPORT, GITEA_CLOSE, GITEA_COMMIT], gitea_sign_in, keep=_GITEA_IDS),
    "mediawiki": AppUnderTest(
        servers.mediawiki, [WIKI_PRICE, WIKI_EXPORT], wiki_sign_in, keep=["wpTextbox1", "wpSave"]
    ),
    "gradio": AppUnderTest(servers.gradio, [GRADIO_FEE], server_rendered=False),
    "streamlit": AppUnderTest(servers.streamlit, [STREAMLIT_EXPORT], server_rendered=False),
}
