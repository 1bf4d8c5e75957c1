"""Which POSTs are taken for reads. A change that passes is a fault, and a read that is held only costs a question."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from browsergate.policy.read_evidence import read_evidence
from browsergate.policy.vocabulary import CHANGE_VERBS
from tests.policy.requests import request

QUERY = {"query": "{ items { name } }"}
READS = [
    request("/graphql", QUERY),
    request("/graphql", [QUERY, QUERY | {"variables": {"delete": True}}]),
    request("/api/2.0/orders/search", {"filter": "open", "max_results": 50}),
    request("/orders/_search", {"query": {"match": {"title": "delete me"}}}),
    request("/search", "q=rope", "Document"),
    request("/search/issues", {"text": "rope", "page": 2}),
    request("/orders", {"offset": 20, "limit": 10, "sort": "date"}),
    request("/v4/sheets/1AbC/values:batchGet", {"ranges": ["A:A"]}),
    request("/api/conversations.history", "channel=C1&limit=50&filter=x"),
    request("/trpc/user.get,post.list?batch=1", {"0": {"id": 1}}),
    request("/", {"TableName": "Orders"}, x_amz_target="Store_2012.DescribeTable"),
    request("/shop.Orders/ListOrders", b"\x00\x00\x00\x00\x02\x08\xff", content_type="application/grpc-web+proto"),
    request("/api.php", "action=query&titles=Harbour"),
    request(
        "/rpc", [{"jsonrpc": "2.0", "method": "host.get", "id": 1}, {"jsonrpc": "2.0", "method": "item.get", "id": 2}]
    ),
    request("/$batch", {"requests": [{"id": "1", "method": "GET", "url": "/me/messages"}]}),
    request("/sql/execute", {"sql": "SELECT port, count(*) FROM berths GROUP BY port;"}),
    request("/-/fetch-redirect", "redirect=/issues/7", "Document"),
    request("/experiments/search-datasets", {"experiment_ids": ["1"]}),
    request("/api/markdown", {"text": "# Title"}),
]
CHANGES = [
    request("/graphql", [QUERY, {"query": "mutation { order }"}]),
    request("/graphql", {"query": "query A { a } mutation B { b }", "operationName": "A"}),
    request("/graphql", QUERY | {"save": True}),
    request("/graphql", b'{"query": "{ a }", "query": "x"}', content_type="application/json"),
    request("/graphql", QUERY, whole=False),
    request("/graphql?action=delete", QUERY),
    request("/graphql", [QUERY, {"id": "stored-mutation"}]),
    request("/orders/search", {"_method": "DELETE"}),
    request("PUT /orders/search", {}),
    request("/search/save", {"q": "rope"}),
    request("/search/history", {"q": "rope", "page": 1}),
    request("/search/keywords", {"keyword": "rope"}),
    request("/searches", {"query": "rope", "page": 1, "limit": 10}),
    request("/search", {"name": "My search", "q": "rope"}),
    request("/search", {"q": "rope", "save": True}),
    request("/search/7", {"q": "rope"}),
    request("/api/saved_objects/search", {"attributes": {"columns": []}}),
    request("/rest/filter", {"name": "Mine", "jql": "a = b"}),
    request("/settings/filter", {"filter": "open"}),
    request("/lists/7/list", {"price": 5}),
    request("/list_shuffle", {"id": 7}),
    request("/counter/count", {"n": 5}),
    request("/comments/7/show", {}),
    request("/messages/7/read", {}),
    request("/orders/7/status", {"status": "sent"}),
    request("/library/scan", {"id": 7}),
    request("/repo/fetch", {}),
    request("/get-started", "email=ann@example.com", "Document"),
    request("/pages/how-to-get-paid", {"text": "New"}),
    request("/api/getOrCreateUser", {"id": 7}),
    request("/api/findAndModify", {"id": 7}),
    request("/api/getUploadUrl", {}),
    request("/api/get_token", {}),
    request("/api/deleteall/list", {}),
    request("/posts/7/preview", {"text": "Draft"}),
    request("/mail/preview", {"to": "ann@example.com"}),
    request("/notifications/list", {"limit": 10, "markAsRead": True}),
    request("/permissions", {"action": "list", "role": 7}),
    request("/monitors", {"method": "GET", "url": "https://a.example"}),
    request("/api.php", "action=query&action=edit"),
    request("/api.php?action=query", "action=patrol"),
    request("/rpc", [{"jsonrpc": "2.0", "method": "host.get"}, {"jsonrpc": "2.0", "method": "host.massadd"}]),
    request("/trpc/user.get,post.frobnicate?batch=1", {}),
    request("/$batch", {"requests": [{"method": "GET", "url": "/a"}, {"method": "POST", "url": "/b"}]}),
    request("/v1/query", {"type": "insert", "args": {"table": "berths"}}),
    request("/query", "q=DROP+SERIES+FROM+cpu"),
    request("/query", {"query": "MATCH (n) SET n.age = 3"}),
    request("/query", b"OPTIMIZE TABLE berths", content_type="text/plain"),
    request("/query", {"sql": "VACUUM"}),
    request("/query", {"query": "COMMENT ON TABLE berths IS 'old'"}),
    request("/sql/execute", {"sql": "SELECT pg_terminate_backend(7)"}),
    request("/sql/execute", {"sql": "SELECT * INTO copy FROM berths"}),
    request("/sql/execute", {"sql": "WITH gone AS (DELETE FROM berths) SELECT 1"}),
    request("/sql/execute", {"sql": "SELECT 1; REINDEX berths"}),
    request("/sql/execute", {"sql": "SELECT 1", "as_table": True}),
    request("/admin/redirect", "from=/old&to=/new", "Document"),
    request("/listItems", {"listId": 7, "text": "Rope"}),
    request("/filterSets", {"filter": "open"}),
    request("/studies/a/trials:suggest", {"client": "me", "count": 2}),
    request("/datasets", {"sql": "SELECT 1"}),
    request("/aggregate", {"pipeline": [{"$match": {}}, {"$out": "copy"}]}),
    request("/orders/search", b"\x08\xff\xfe", content_type="application/octet-stream"),
]


def name(each):
    return f"{each.url.path} {each.body[:40]!r}"


@pytest.mark.parametrize("sent", READS, ids=name)
def test_a_post_that_is_named_as_a_read_and_keeps_nothing_reads(sent):
    assert read_evidence(sent)


@pytest.mark.parametrize("sent", CHANGES, ids=name)
def test_a_change_is_never_taken_for_a_read(sent):
    assert read_evidence(sent) is None


@given(
    st.sampled_from(sorted(CHANGE_VERBS)), st.sampled_from(["/{}/search", "/get_{}", "/list?action={}", "/a.{},b.get"])
)
def test_a_verb_of_change_anywhere_in_the_operation_outweighs_any_reading_word(verb, path):
    assert read_evidence(request(path.format(verb), {"limit": 10})) is None
