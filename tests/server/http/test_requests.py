import json

import httpx2
import jwt
import pytest
from oidc_provider_mock import User, run_server_in_thread

from tests.server.http.service import ACCEPT, bearer, until, with_tokens
from tests.site import Response

GUARDED = [("POST", "/mcp"), ("GET", "/mcp"), ("DELETE", "/mcp"), ("GET", "/sse"), ("POST", "/messages")]


@pytest.fixture(scope="module")
def bad_tokens(service, issuer):
    revoked = service.token("mallory")
    with_tokens(service.product, lambda tokens: tokens.revoke("mallory"))
    good = {"aud": f"{service.url}/mcp", "scope": "browse"}
    return {
        "not a token": "opensesame-opensesame",
        "unknown": "bgt_" + "0" * 64,
        "expired": service.token("alice", seconds=0.001),
        "revoked": revoked,
        "for the console": service.token("alice", purpose="console", role="admin"),
        "expired JWT": issuer.token(**good, exp=1),
        "unsigned": jwt.encode(issuer.claims(**good), None, "none"),
        "wrong issuer": issuer.token(**good, iss="https://other.example"),
        "wrong audience": issuer.token(scope="browse"),
    }


@pytest.mark.parametrize(("method", "path"), [*GUARDED, ("GET", "/files"), ("GET", "/files/a"), ("GET", "/metrics")])
def test_no_path_opens_without_a_good_token(service, bad_tokens, alice, method, path):
    missing = service.http.request(method, path, params={"access_token": alice})
    assert missing.status_code == 401 and "tokens create" in missing.text
    assert "error=" not in missing.headers["www-authenticate"]
    for kind, token in bad_tokens.items():
        response = service.http.request(method, path, headers=ACCEPT | bearer(token))
        assert response.status_code == 401, kind
        assert 'error="invalid_token"' in response.headers["www-authenticate"]


def test_a_failure_is_logged_with_its_reason_and_without_the_token(service, bad_tokens):
    for token in bad_tokens.values():
        assert token not in service.initialize(token).text
    assert service.logged('"reason": "revoked"')["client"] == "127.0.0.1"
    assert not any(token[-30:] in service.log for token in bad_tokens.values())


def test_the_first_start_says_how_to_get_a_token_only_if_there_is_no_other_way_in(service):
    assert "there is none yet" not in service.log


@pytest.mark.parametrize(("method", "path"), [*GUARDED, ("GET", "/files")])
def test_a_foreign_origin_or_host_is_refused_even_with_a_good_token(service, alice, method, path):
    def status(**headers):
        return service.http.request(method, path, headers=bearer(alice) | headers).status_code

    for origin in "https://evil.example", "null", "http://127.0.0.1:1", f"{service.url}.evil.example", "":
        assert status(Origin=origin) == 403
    for host in "evil.example", f"evil.example:{service.port}", "localhost.evil.example", "evil.example:1@localhost":
        assert status(Host=host) == 421


def test_its_own_and_listed_origins_and_hosts_pass(service, alice):
    assert service.initialize(alice, Origin=f"http://localhost:{service.port}", Host="LOCALHOST").status_code == 200
    listed = service.initialize(alice, Origin="https://chat.example", Host="gate.internal:443")
    assert listed.status_code == 200 and listed.headers["access-control-allow-origin"] == "https://chat.example"
    preflight = {"Origin": "https://chat.example", "Access-Control-Request-Method": "POST"}
    assert service.http.options("/mcp", headers=preflight).status_code == 200


@pytest.mark.parametrize("path", ["/mcp", "/messages"])
def test_a_large_request_is_refused_whether_or_not_it_declares_its_size(service, alice, path):
    headers = ACCEPT | bearer(alice) | {"Content-Type": "application/json"}
    for content in b" " * 100_001, iter([b" " * 60_000] * 2):
        assert service.http.post(path, content=content, headers=headers).status_code == 413


def test_a_challenge_leads_to_the_issuer_and_names_the_scope(service, issuer):
    challenge = service.initialize().headers["www-authenticate"]
    metadata = service.http.get(challenge.partition('resource_metadata="')[2].partition('"')[0]).json()
    assert (metadata["resource"], metadata["authorization_servers"]) == (f"{service.url}/mcp", [issuer.url])
    narrow = service.initialize(issuer.token(aud=metadata["resource"]))
    assert narrow.status_code == 403
    assert all(part in narrow.headers["www-authenticate"] for part in ('error="insufficient_scope"', 'scope="browse"'))
    assert service.initialize(issuer.token(aud=metadata["resource"], scope="browse")).status_code == 200


@pytest.fixture
def add_config(service):
    before = service.product.config.read_text()
    yield lambda text: service.product.configure(before + text)
    service.product.configure(before)


def test_an_issuer_that_is_down_is_not_a_bad_token(service, issuer, serve, add_config):
    down = serve({"*": Response(status=502)})
    add_config(f'[[auth.issuer]]\nname = "down"\nissuer = "{down.url}"\n')
    response = service.initialize(issuer.token(iss=down.url))
    assert (response.status_code, response.headers["retry-after"]) == (503, "5")


async def test_a_sign_in_at_a_real_provider_works_without_a_restart_and_goes_no_further(
    service, serve, add_config, monkeypatch
):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    site = serve({"/": "<h1>Regions</h1>"})
    with run_server_in_thread(user_claims=[User(sub="dana")]) as provider, httpx2.Client(trust_env=False) as http:
        url = f"http://localhost:{provider.server_port}"
        add_config(f'[[auth.issuer]]\nname = "mock"\nissuer = "{url}"\naudience = "editor"\n')
        assert url in service.http.get("/.well-known/oauth-protected-resource").json()["authorization_servers"]
        endpoints = http.get(f"{url}/.well-known/openid-configuration").json()
        client = {"client_id": "editor", "redirect_uri": "http://localhost/callback"}
        asked = client | {"response_type": "code", "scope": "openid"}
        back = http.post(endpoints["authorization_endpoint"], params=asked, data={"sub": "dana"}).headers["location"]
        grant = {"grant_type": "authorization_code", "code": httpx2.URL(back).params["code"], "client_secret": "s"}
        # This provider's access tokens are opaque, so its signed token is the ID token.
        token = http.post(endpoints["token_endpoint"], data=client | grant).json()["id_token"]
        async with service.connect(token) as gate:
            assert "Regions" in (await gate.call("scrape_webpage", url=site.url, outputFormat=["markdown"])).text
    assert until(lambda: "mock:dana" in service.log)
    assert token not in json.dumps([seen.headers for seen in site.log])
    assert token.encode() not in service.product.stored_bytes()
