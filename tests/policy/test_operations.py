"""What an approval for the session, or for good, covers."""

import pytest

from browsergate.policy.operations import operation_of
from tests.policy.requests import request


@pytest.mark.parametrize(
    ("sent", "operation"),
    [
        (request("/issues/17/labels?page=2", {"name": "bug"}), "POST /issues/{id}/labels"),
        (request("PUT /runs/9f2c1e77-0000-4000-8000-123456789abc"), "PUT /runs/{id}"),
        (request("/api.php", "action=options&skin=dark"), "POST /api.php action=options"),
        (request("/?action=delete_account"), "POST / action=delete_account"),
        (request("/", {}, x_amz_target="Logs.StopQuery"), "POST / x-amz-target=Logs.StopQuery"),
        (request("/rpc", [{"method": "b.set"}, {"method": "a.get"}]), "POST /rpc method=a.get method=b.set"),
        (request("/gql", {"query": "mutation Save { a: wipe }", "operationName": "Save"}), "POST /gql mutation:wipe"),
        (request("/group/1/", "name=Pilots&_delete=Delete"), "POST /group/{id}/ _delete"),
        (request("/group/1/", "_method=delete"), "DELETE /group/{id}/"),
        (request("/run", {"sql": "drop table berths"}), "POST /run statement=drop"),
        (request("/batch", {"requests": [{"method": "PUT", "url": "/a/7?x=1"}]}), "POST /batch method=PUT url=/a/{id}"),
        (request("/upload", b"\xff\xfe"), "POST /upload body=unread"),
    ],
)
def test_an_operation_is_the_method_the_path_without_ids_and_whatever_names_the_action(sent, operation):
    assert str(operation_of(sent)) == operation.replace(" /", " https://shop.example/", 1)


def test_a_long_batch_differs_from_another_in_its_last_member():
    first, second = ([*({"method": f"get{n:02}"} for n in range(30)), {"method": last}] for last in ("zap", "zip"))
    assert operation_of(request("/rpc", first)) != operation_of(request("/rpc", second))
