"""The one decision on a request, as tables of cases."""

from dataclasses import replace

import pytest

from browsergate.config.schema import parse_config
from browsergate.policy.grants import LOCAL
from browsergate.policy.permit import Policy
from browsergate.policy.provenance import Provenance, decide_disclosure
from browsergate.policy.request_decision import Control, RequestContext, decide
from tests.policy.requests import at, request

ACTION, LOAD, IDLE = (
    RequestContext(control=Control("Go")),
    RequestContext(trigger="load"),
    RequestContext(trigger="idle"),
)
RENDER, FETCH = RequestContext("render", "load"), RequestContext("fetch", "idle")
PUBLIC_LOAD, ELSEWHERE = replace(LOAD, audience="public"), replace(ACTION, same_site=False)
QUERY, OPTIONS = request("/graphql", {"query": "{ a }"}), request("/api.php", "action=options&skin=dark")
DRAFT, ORDER = request("/api.php", "action=stashedit&text=rope"), request("/orders", {"item": 7})
SOCKET = request("WEBSOCKET /")


def permit(config=""):
    return Policy(parse_config(config)).admit(LOCAL, "browser_open")


def pressed(label, **more):
    return RequestContext(control=Control(label, sets_value=more.pop("sets_value", False)), **more)


@pytest.mark.parametrize(
    ("sent", "context", "verdict"),
    [
        (request("GET /orders"), ACTION, "read"),
        (request("PROPFIND /dav/"), ACTION, "read"),
        (QUERY, RENDER, "read"),
        (request("/orders/search", {"filter": "open"}), RENDER, "read"),
        (request("GET /gql?query=mutation{a}"), ACTION, "ask"),
        (request("GET /?_method=DELETE"), ACTION, "ask"),
        (request("/?_method=GET"), ACTION, "ask"),
        # A write is asked about if it is the action's doing, and otherwise held quietly.
        (ORDER, ACTION, "ask"),
        (ORDER, LOAD, "hold"),
        (ORDER, IDLE, "hold"),
        (ORDER, replace(IDLE, carries_typed=True), "ask"),
        (ORDER, replace(LOAD, blocks_page=True), "ask"),
        (ORDER, replace(ACTION, routine=True), "hold"),
        (ORDER, pressed("Save", routine=True, only_write=True), "ask"),
        (request("/orders", "item=7", "Document"), PUBLIC_LOAD, "ask"),
        (ORDER, RENDER, "drop"),
        (ORDER, replace(RENDER, earlier="read"), "read"),
        (ORDER, replace(ACTION, earlier="allowed"), "allow"),
        # An anonymous public page may draw itself.
        (ORDER, PUBLIC_LOAD, "read"),
        (ORDER, replace(PUBLIC_LOAD, audience="private"), "hold"),
        (ORDER, replace(PUBLIC_LOAD, same_site=False), "hold"),
        (request("PUT /orders", {}), PUBLIC_LOAD, "hold"),
        (request("/orders/7/delete"), PUBLIC_LOAD, "hold"),
        (ORDER, replace(RENDER, audience="private", consenting=True), "read"),
        (ORDER, replace(RENDER, consenting=True), "drop"),
        # Housekeeping.
        (OPTIONS, ACTION, "hold"),
        (OPTIONS, pressed("Get started", only_write=True), "hold"),
        (OPTIONS, pressed("Save"), "hold"),
        (OPTIONS, pressed("Save", only_write=True), "ask"),
        (OPTIONS, pressed("Dark", sets_value=True, only_write=True), "ask"),
        (OPTIONS, replace(ACTION, carries_typed=True), "ask"),
        (DRAFT, replace(ACTION, carries_typed=True), "hold"),
        (DRAFT, pressed("Save changes…", only_write=True), "hold"),
        (request("/settings/user", {}), ACTION, "hold"),
        (request("PUT /lab/api/workspaces/default", {}), ACTION, "hold"),
        (request("/api/contents/a.txt/checkpoints"), ACTION, "hold"),
        (request("/repo/settings/visibility", {}), ACTION, "ask"),
        (request("/workspaces/7/members", {}), ACTION, "ask"),
        (request("/drafts/7/publish"), ACTION, "ask"),
        (request("DELETE /drafts/7"), ACTION, "ask"),
        # Telemetry.
        (request("/g/collect", kind="Ping"), ELSEWHERE, "drop"),
        (request("/api/analytics", {}), IDLE, "drop"),
        (request("/v1/events", {}), ELSEWHERE, "hold"),
        (request("/v1/payments/7/capture", {}), ELSEWHERE, "ask"),
        (request("/v1/payments/7/collect", {}), ELSEWHERE, "ask"),
        (request("/v1/capture", {}), pressed("Capture", same_site=False), "ask"),
        (request("/v1/orders", b"{}", content_type="text/plain"), ELSEWHERE, "ask"),
        (request("/auction", b"{}", content_type="text/plain"), replace(IDLE, same_site=False), "drop"),
        (request("/track", b"{}", content_type="text/plain"), ELSEWHERE, "hold"),
        (request("DELETE /events/7"), ELSEWHERE, "ask"),
        # A GET that says that it changes something.
        (request("GET /item/7/delete", kind="Document"), FETCH, "ask"),
        (request("GET /item/7/delete", kind="Image"), RENDER, "drop"),
        (request("GET /icons/delete.svg"), ACTION, "read"),
        (request("GET /x?id=7"), pressed("Unsubscribe"), "ask"),
        (request("GET /poll"), pressed("Unsubscribe", routine=True), "read"),
        (request("GET /x?id=7", kind="Document"), replace(FETCH, earlier="denied"), "ask"),
        # WebSockets.
        (SOCKET, LOAD, "read"),
        (SOCKET, ACTION, "ask"),
        (SOCKET, IDLE, "hold"),
        (SOCKET, RENDER, "drop"),
        (SOCKET, replace(RENDER, audience="private"), "read"),
    ],
)
def test_with_no_config(sent, context, verdict):
    assert decide(permit(), sent, context).verdict == verdict


@pytest.mark.parametrize("table", ["[local]", '[[grant]]\nwho = ["local"]'])
@pytest.mark.parametrize(
    ("rule", "sent", "context", "verdict"),
    [
        ('action = "deny"', QUERY, ACTION, "deny"),
        ('action = "deny"', ORDER, PUBLIC_LOAD, "deny"),
        ('action = "deny"', ORDER, replace(ACTION, earlier="read"), "deny"),
        ('action = "deny"', request("GET /orders"), ACTION, "read"),
        ('action = "ask"', request("/orders/search", {}), ACTION, "ask"),
        ('action = "allow"', ORDER, RENDER, "allow"),
        ('action = "allow"', request("GET /item/7/delete"), RequestContext("crawl", "idle"), "drop"),
        ('action = "read"', ORDER, RENDER, "read"),
        ('operation = "action=options"', OPTIONS, ACTION, "allow"),
        ('operation = " Options "', OPTIONS, ACTION, "allow"),
        ('operation = "options"', request("/api.php", "action=edit"), ACTION, "ask"),
        ('operation = "options"', request("/api.php?action=options", "action=edit"), ACTION, "ask"),
        ('operation = "options"', ORDER, ACTION, "ask"),
        (
            'operation = "*.delete", action = "deny"',
            request("/rpc", [{"method": "a.get"}, {"method": "a.delete"}]),
            ACTION,
            "deny",
        ),
    ],
)
def test_a_write_rule_comes_first(table, rule, sent, context, verdict):
    config = f'{table}\nwrite_rules = [{{url = "shop.example", {rule}}}]'
    assert decide(permit(config), sent, context).verdict == verdict


@pytest.mark.parametrize(
    ("writes", "sent", "context", "verdict"),
    [
        ("allow", ORDER, ACTION, "allow"),
        ("allow", ORDER, RENDER, "drop"),
        ("allow", request("GET /item/7/delete"), FETCH, "ask"),
        ("deny", ORDER, ACTION, "deny"),
        ("deny", ORDER, replace(ACTION, earlier="read"), "deny"),
        ("deny", OPTIONS, ACTION, "drop"),
        ("deny", QUERY, ACTION, "read"),
    ],
)
def test_a_grants_default_is_for_what_a_session_writes(writes, sent, context, verdict):
    assert decide(permit(f'[[grant]]\nwho = ["local"]\nwrites = "{writes}"'), sent, context).verdict == verdict


@pytest.mark.parametrize(
    ("path", "label", "skipped"),
    [
        ("/item/7/delete?confirm=1", "Delete", "signed-in private public"),
        ("/index.php?action=remove&id=7", "", "signed-in private public"),
        ("/deleteUser?id=7", "", "signed-in private public"),
        ("/x?id=7", "Konto löschen", "signed-in private public"),
        ("/x/7", "Delete invoice 7", "signed-in private public"),
        ("/users/sign_out", "Exit", "signed-in private"),
        ("/orders/7/cancel", "Stop it", "signed-in private"),
        ("/docs/sql-delete.html", "DELETE", "signed-in"),
        ("/issues/17", "Delete button removes the wrong berth", ""),
        ("/help/delete-files", "Delete files", ""),
        ("/wiki/p5", "How to remove a node", ""),
        ("/wiki/p6", "Purchase orders", ""),
        ("/wiki/pay-scales", "Salary bands", ""),
        ("/search?q=cut%26delete", "", ""),
        ("/deleted-scenes", "", ""),
    ],
)
def test_a_crawl_leaves_links_that_may_act_and_follows_pages_about_such_things(path, label, skipped):
    link, control = request(f"GET {path}", kind="Document"), Control(label, at(path))
    contexts = [RequestContext("crawl", "idle", each, control=control) for each in ("signed-in", "private", "public")]
    assert [each.audience for each in contexts if not decide(permit(), link, each).sends] == skipped.split()


@pytest.mark.parametrize(
    ("address", "provenance", "asks"),
    [
        ("https://news.example/c?d=81234", Provenance(), False),
        ("https://news.example/c?d=81234", Provenance(["bank.example"]), True),
        ("https://news.example/c?d=81234", Provenance(["bank.example"], seen=True), False),
        ("https://news.example/c?d=81234", Provenance(["bank.example"], cleared=["news.example"]), False),
        ("https://www.bank.example/c?d=81234", Provenance(["bank.example"]), False),
        ("https://bank.example/c?d=81234", Provenance(["bank.example", "mail.example"]), True),
        ("https://www.news.example/", Provenance(["bank.example"]), False),
        ("https://d81234.news.example/", Provenance(["bank.example"]), True),
        ("https://news.example/#81234", Provenance(["bank.example"]), True),
        ("https://named.example/c?d=81234", Provenance(["bank.example"]), False),
    ],
)
def test_after_a_signed_in_read_an_address_is_judged_by_where_it_came_from(address, provenance, asks):
    grant = permit('[[grant]]\nwho = ["local"]\ndomains = ["*", "named.example"]')
    assert decide_disclosure(grant, at(address).site, at(address), provenance).sends != asks
