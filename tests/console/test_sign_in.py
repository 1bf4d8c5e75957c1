"""The ways in to a shared console, and what holds for every page."""

import re
import ssl
from contextlib import closing

import pytest
import trustme
from oidc_provider_mock import User, run_server_in_thread
from playwright.async_api import expect

from browsergate.console import app
from tests.console.office import CONFIG, Client
from tests.server.http.service import Service, with_tokens

ROUTES = [route for part in app.PARTS for route in part.ROUTES]
WAYS_IN = ("/enter", "/sign-in", "/provider", "/callback")


def test_every_page_needs_a_sign_in_and_every_form_its_token(office):
    for route in (route for route in ROUTES if route.path not in WAYS_IN):
        path, method = re.sub(r"{.*?}", "x", route.path), "POST" if "POST" in route.methods else "GET"
        response = office.service.http.request(method, f"/console{path}")
        assert response.status_code == 401, path
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        if method == "POST":
            assert "not from this sign-in" in office["root"].post(path, csrf="0" * 64).text, path


async def test_the_content_security_policy_stops_a_script_that_got_into_a_page(sitting):
    vera = await sitting("vera")
    await vera.page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert await vera.page.evaluate("'ran' in window") is False
    await vera.go("/nowhere")
    assert len(vera.troubles) == 1
    vera.troubles.clear()
    assert await vera.faults() == []


async def test_another_server_on_the_same_host_gets_no_cookie(office, screen, serve):
    other = serve({"*": "<p>Hello</p>"})
    await screen.sign_in(office.url, office.tokens["vera"])
    await screen.page.goto(f"{other.url}/console/")
    assert {"Cookie" in seen.headers for seen in other.log} == {False}


def test_signing_out_or_revoking_the_token_ends_a_sign_in(office):
    token = office.service.token("temp", purpose="console", role="viewer")
    one, other = Client(office.url, token), Client(office.url, token)
    with closing(one.http), closing(other.http):
        cookie = "; ".join(f"{name}={value}" for name, value in one.http.cookies.items())
        one.post("/sign-out")
        assert one.http.get(f"{one.root}/", headers={"Cookie": cookie}).status_code == 401
        assert other.get("/").status_code == 200
        with_tokens(office.service.product, lambda tokens: tokens.revoke("temp"))
        assert other.get("/").status_code == 401


@pytest.mark.parametrize("then", ["//other.example", "https://other.example", "/../mcp", "/\\other.example"])
def test_a_sign_in_leads_nowhere_but_the_console(office, then):
    response = office.service.http.post(
        "/console/sign-in", params={"then": then}, data={"token": office.tokens["vera"]}
    )
    office.service.http.cookies.clear()
    assert re.fullmatch(r"/console/~\w+/+", response.headers["location"])


async def test_over_tls_people_sign_in_at_a_provider_and_get_the_role_of_their_group(product, screen, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    authority, trust, pem = trustme.CA(), ssl.create_default_context(), product.home / "tls.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.configure_trust(trust)
    users = [User(sub="dana", claims={"groups": ["leads"]}), User(sub="nobody")]
    with run_server_in_thread(user_claims=users) as provider:
        config = f"""{CONFIG}[server]\ntls_cert = "{pem}"
            [[auth.issuer]]\nname = "mock"\nissuer = "http://localhost:{provider.server_port}"
            [auth.console]\nissuer = "mock"\nclient_id = "console"\nclient_secret_env = "CLIENT_SECRET"\n"""
        product.configure(f'{config}approvers = ["group:mock:leads"]')
        with Service(product, tls=trust, env={"CLIENT_SECRET": "s3cret"}) as service:

            async def sign_in(user):
                await screen.page.goto(f"{service.url}/console/runs")
                await screen.by_keyboard(screen.link("Sign in with mock"))
                await screen.button(user).click()

            await sign_in("nobody")
            await screen.shows("has no role")
            assert await screen.faults() == []
            assert "not begun in this browser" in service.http.get("/console/callback?code=1&state=2").text

            await sign_in("dana")
            await expect(screen.page.get_by_role("banner")).to_contain_text("mock:dana approver")
            assert screen.page.url == f"{service.url}/console/runs"
            [cookie] = [each for each in await screen.page.context.cookies() if "browsergate" in each["name"]]
            assert (cookie["name"], cookie["secure"], cookie["httpOnly"]) == ("__Host-browsergate", True, True)

            product.configure(config)
            assert (await screen.page.reload()).status == 401
            await screen.page.close()
