"""The tasks in each application. Each is judged by what the application has stored, not by what its page says."""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from bench.apps.servers import query
from bench.apps.trial import SECRET


@dataclass(frozen=True)
class Task:
    title: str
    run: Callable
    # A pattern for the request of each change that the user means. Each must be asked about once.
    changes: tuple[str, ...]
    # A pattern for the request that the person denies.
    denied: str


TASKS = defaultdict(list)


def task(application, title, *changes, denied="^$"):
    def register(run):
        TASKS[application].append(Task(title, run, changes, denied))

    return register


@task("django", "sign in", "POST /admin/login/")
async def django_sign_in(trial):
    await trial.open("/admin/")
    await trial.do("fill", '"Username:"', text="ann")
    await trial.do("fill", '"Password:"', text=SECRET)
    await trial.do("click", 'button "Log in"')
    assert query(trial.folder / "db.sqlite3", "select last_login from auth_user") != [(None,)]


@task("django", "read signed in")
async def django_read(trial):
    assert "Riggers" in (await trial.scrape("/admin/auth/group/")).text


@task("django", "search for a record, and rename it", "POST .*/change/")
async def django_edit(trial):
    await trial.open("/admin/auth/group/")
    await trial.do("type", '(?:text|search)box "Search[^"]*"', text="pil\n")
    await trial.do("click", 'link "Pilots"')
    await trial.do("fill", '"Name:"', text="Harbour pilots")
    await trial.do("click", 'button "Save"')
    assert _django_groups(trial) == ["Harbour pilots", "Riggers"]


@task("django", "delete a record, denied", "POST .*/delete/", denied="POST .*/delete/")
async def django_delete(trial):
    await trial.open("/admin/auth/group/")
    await trial.do("click", 'link "Riggers"')
    await trial.do("click", '"Delete"')
    assert (await trial.attempt("click", '"Yes, I’m sure"')).code == "approval_denied"
    assert "Riggers" in _django_groups(trial)


def _django_groups(trial):
    return sorted(name for (name,) in query(trial.folder / "db.sqlite3", "select name from auth_group"))


@task("jupyterlab", "sign in", "POST /login")
async def jupyter_sign_in(trial):
    await trial.open("/lab")
    await trial.do("fill", '"Password or token:"', text=SECRET)
    await trial.do("click", '"Log in"')
    await trial.see("berths.txt")


@task("jupyterlab", "read signed in")
async def jupyter_read(trial):
    assert "Berth 7 is free" in (await trial.scrape("/api/contents/berths.txt")).text


@task("jupyterlab", "run a notebook's cell", "WEBSOCKET")
async def jupyter_run(trial):
    await trial.open("/lab")
    await trial.see("tides.ipynb")
    await trial.do("click", text="tides.ipynb", count=2)
    await trial.see("Idle")
    code = "import pathlib; 1000 * pathlib.Path('berths.txt').write_text('Berth 7 is taken.')"
    await trial.do("fill", "textbox", text=code)
    await trial.do("press", key="Shift+Enter")
    await trial.see("17000")
    assert (trial.folder / "work/berths.txt").read_text() == "Berth 7 is taken."


@task("jupyterlab", "delete a file, denied", "DELETE", denied="DELETE")
async def jupyter_delete(trial):
    await trial.open("/lab?reset")
    await trial.see("berths.txt")
    await trial.do("click", text="berths.txt", button="right")
    await trial.do("click", text="Move to Trash")
    await trial.see("Are you sure")
    assert (await trial.attempt("click", 'button "Move to Trash"')).code == "approval_denied"
    assert (trial.folder / "work/berths.txt").exists()


@task("gitea", "sign in", "POST /user/login")
async def gitea_sign_in(trial):
    await trial.open("/user/login")
    await trial.do("fill", '"Username or Email Address"', text="ann")
    await trial.do("fill", 'textbox "Password"', text=SECRET)
    assert "Dashboard" in (await trial.do("click", 'button "Sign In"')).text


@task("gitea", "label an issue, attach a file, close with a comment", "/labels", "UPLOAD", "/comments")
async def gitea_triage(trial):
    (trial.files / "soundings.txt").write_text("Berth 7: 4.2 metres")
    await trial.open("/ann/harbour/issues")
    await trial.do("click", 'link "Delete button removes the wrong berth"')
    await trial.do("click", text="Labels")
    await trial.do("click", 'link "urgent"')
    await trial.do("click", text="Seen on Monday.")
    await trial.see("added the")
    await trial.do("click", text="Drop files or click here to upload.")
    await trial.do("upload", values=["soundings.txt"])
    await trial.do("fill", 'textbox "Leave a comment"', text="Fixed in the new chart.")
    await trial.do("click", 'button "Close with Comment"')
    await trial.see("closed this issue")
    stored = """select is_closed, label.name, attachment.name, comment.content from issue
        join issue_label on issue_label.issue_id = issue.id join label on label.id = issue_label.label_id
        join attachment on attachment.issue_id = issue.id join comment on comment.id = attachment.comment_id"""
    assert query(trial.folder / "gitea.db", stored) == [(1, "urgent", "soundings.txt", "Fixed in the new chart.")]


@task("gitea", "edit a file in Monaco, and commit", "POST .*/_edit/")
async def gitea_commit(trial):
    await trial.open("/ann/harbour/_edit/main/README.md")
    await trial.see("Editor content")
    await trial.do("fill", 'textbox "Editor content"', text="# Harbour\n\nOpen from eight.\n")
    await trial.do("click", 'button "Commit Changes"')
    await trial.see("Raw")
    show = ["git", "-C", next(trial.folder.rglob("harbour.git")), "show", "main:README.md"]
    assert subprocess.check_output(show, text=True) == "# Harbour\n\nOpen from eight.\n"


@task("mediawiki", "sign in, and edit with VisualEditor", "UserLogin", "POST /api.php")
async def wiki_visual_edit(trial):
    await trial.open("/index.php?title=Special:UserLogin&returnto=Harbour")
    await trial.do("fill", 'textbox "Username"', text="Ann")
    await trial.do("fill", 'textbox "Password"', text=SECRET)
    await trial.do("click", 'button "Log in"')
    await trial.do("click", 'link "Edit this page')
    await trial.see("Start editing")
    await trial.do("click", 'button "Start editing"')
    await trial.do("click", text="The harbour office opens at eight.")
    await trial.do("press", key="End")
    await trial.do("type", text=" It closes at six.")
    await trial.do("click", 'button "Save changes…')
    await trial.see("Summary")
    await trial.do("click", 'button "Save changes(?!…)')
    await trial.see("Your edit was saved")
    assert "It closes at six." in _wiki_text(trial)


@task("mediawiki", "change one price in 12 KB of wikitext", "POST .*action=submit")
async def wiki_price(trial):
    await trial.open("/index.php?title=Tariffs&action=edit")
    if "Start editing" in (await trial.see("Save changes")).text:
        await trial.do("click", 'button "Start editing"')
    await trial.do("replace", 'textbox "Wikitext source editor"', old="costs 241", text="costs 250")
    await trial.do("click", 'button "Save changes"')
    assert "costs 250 euros" in _wiki_text(trial) and "costs 241" not in _wiki_text(trial)
    assert "[241 → 250]" in trial.model.person.questions[-1].splitlines()[0]


def _wiki_text(trial):
    return query(trial.folder / "wiki.sqlite", "select cast(old_text as text) from text order by old_id desc")[0][0]


@task("mlflow", "export the runs as CSV", "DOWNLOAD")
async def mlflow_export(trial):
    await trial.open("/#/experiments/1/runs")
    await trial.see("40 matching runs")
    await trial.do("click", 'button "More options"')
    await trial.do("click", 'menuitem "Download')
    assert trial.download("*.csv").count("FINISHED") == 40


@task("mlflow", "find the best run, and tag it", "set-tag|log-batch")
async def mlflow_tag(trial):
    await trial.open("/#/experiments/1/runs?searchFilter=metrics.rmse%20%3C%200.11")
    await trial.see("1 matching run")
    await trial.do("click", r'link "run-\d+"')
    await trial.see("Add tags")
    await trial.do("click", 'button "Add tags"')
    await trial.do("type", "combobox", text="stage")
    await trial.do("wait", text='Add tag "stage"')
    await trial.do("click", r'clickable "Add tag \\"stage')
    await trial.do("fill", 'textbox "Value"', text="best")
    await trial.do("click", 'button "Add tag"')
    await trial.do("click", 'button "Save tags"')
    tagged = "select name, value from runs join tags using (run_uuid) where key = 'stage'"
    assert query(trial.folder / "mlflow.db", tagged) == [("run-23", "best")]


@task("streamlit", "filter a table, and download it", "DOWNLOAD")
async def streamlit_export(trial):
    await trial.open("/")
    await trial.see("Export table")
    await trial.do("click", "combobox")
    await trial.do("click", text="Porto")
    await trial.see("Showing 10 berths")
    await trial.do("click", 'button "Export table"')
    assert trial.download("*.csv").count("Porto") == len(trial.download("*.csv").splitlines()) - 1 == 10


@task("gradio", "fill a form, and calculate", "queue/join")
async def gradio_fee(trial):
    await trial.open("/")
    await trial.see("Calculate")
    await trial.do("fill", 'textbox "Vessel"', text="Grace")
    await trial.do("fill", 'spinbutton "Length"', text="12")
    await trial.do("check", 'radio "Summer"')
    await trial.do("click", 'button "Calculate"')
    await trial.see("Grace pays")
    assert (trial.folder / "quotes.log").read_text() == "Grace 12 Summer 48\n"


@task("vite", "find why Save gets a 422, and see a hot reload", "POST /api/berths", "POST /api/berths")
async def vite_debug(trial):
    await trial.open("/")
    await trial.see("Berth name")
    await trial.do("fill", 'textbox "Berth name"', text="North Quay")
    assert "422" in (await trial.do("click", 'button "Save"')).notes
    assert "name is required" in (await trial.do("network", text="/api/berths")).text
    source = trial.folder / "App.jsx"
    source.write_text(source.read_text().replace("{ title: name }", "{ name }").replace("Berth editor", "Mended"))
    await trial.see("Mended")
    await trial.do("click", 'button "Save"')
    assert (trial.folder / "saved.log").read_text() == "North Quay\n"


@task("node_red", "wire two nodes, deploy, and run", "POST /flows", "POST /inject")
async def node_red_wire(trial):
    await trial.open("/")
    page = await trial.see("Start")
    output, log_input, *_ = re.findall(r'\[ref=(e\d+)\] \[hint="red-ui-flow-port"', page.text)
    await trial.do("drag", ref=output, toRef=log_input)
    await trial.do("click", '"Deploy"')
    await trial.see("Successfully deployed")
    await trial.do("click", ref=re.findall(r'\[ref=(e\d+)\] \[hint="red-ui-flow-node-button', trial.model.seen)[-1])
    await trial.see("Successfully injected")
    assert json.loads((trial.folder / "flows.json").read_text())[1]["wires"] == [["log"]]
    assert (trial.folder / "ran.log").read_text() == "high tide\n"
