import pytest

from tests.site import Response

TEXT = "<h1>Harbour</h1><p>The harbour office is open on weekdays from eight until four.</p>"
SCRIPT, MODULE, DATA = (
    "<script src={}></script>",
    "<script type=module src={}></script>",
    "<script>fetch('{}')</script>",
)


@pytest.mark.parametrize(
    ("asks", "own", "status", "media_type", "said"),
    [
        (SCRIPT, True, 404, "text/plain", "HTTP 404"),
        (MODULE, True, 403, "text/plain", "HTTP 403"),
        (MODULE, True, 200, "text/html", "HTML instead of a script"),
        (SCRIPT, True, 200, "text/javascript", None),
        (SCRIPT, False, 404, "text/plain", "HTTP 404"),
        ("<script async src={}></script>", False, 503, "text/plain", None),
        (DATA, True, 403, "application/json", "HTTP 403"),
        (DATA, True, 202, "application/json", "HTTP 202: the answer was not ready"),
        (DATA, True, 401, "application/json", None),
        (DATA, False, 429, "application/json", "HTTP 429"),
        (DATA, False, 403, "application/json", None),
    ],
)
async def test_a_failed_request_is_named_if_the_page_may_need_it(
    shown, serve, names, asks, own, status, media_type, said
):
    routes = {"/part": Response("{}", media_type, status=status, headers={"Access-Control-Allow-Origin": "*"})}
    names["other.example"] = "127.0.0.1"
    other = serve(routes)
    await shown(
        TEXT + asks.format("/part" if own else other.url.replace("127.0.0.1", "other.example") + "/part"), routes
    )
    assert "/part" in (shown.site if own else other).paths
    assert [note.rpartition("/part ")[2] for note in shown.result.notes] == ([f"({said})."] if said else [])
