import asyncio
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from browsergate.auth import oidc_provider
from browsergate.auth.errors import Unauthenticated
from browsergate.config.schema import parse_config
from browsergate.errors import BackendFailed, InvalidInput
from browsergate.policy.grants import Principal
from tests.auth.issuer import AUDIENCE, Issuer
from tests.site import Response


async def refusal(attempt):
    with pytest.raises(Unauthenticated) as caught:
        await attempt
    return caught.value.reason


async def test_claims_map_to_a_user_groups_and_a_tenant(product, issuer, authenticator):
    paths = 'user_claim = "email"\ngroups_claim = "realm.roles"\ntenant_claim = "https://corp.example/org"'
    product.configure(issuer.table(more=paths))
    claims = {"email": "al@corp.example", "realm": {"roles": ["Ops", "\u212aelvin"]}, "https://corp.example/org": "EU"}
    principal = await authenticator.caller(issuer.token(**claims))
    assert principal == Principal("corp:al@corp.example", frozenset({"corp:ops"}), "corp:eu")
    assert all(principal.among((entry,)) for entry in ("corp:al@corp.example", "group:corp:ops", "tenant:corp:eu"))
    assert await refusal(authenticator.caller(issuer.token(**claims, email_verified=False))) == "claims"
    assert await refusal(authenticator.caller(issuer.token(email="al@corp.example"))) == "claims"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"exp": 1}, "expired"),
        ({"exp": None}, "claims"),
        ({"exp": "soon"}, "malformed"),
        ({"exp": float("inf")}, "malformed"),
        ({"nbf": 2**40}, "expired"),
        ({"aud": "https://other.example"}, "audience"),
        ({"aud": None}, "claims"),
        ({"iss": "https://other.example"}, "issuer"),
        ({"iss": None}, "issuer"),
        ({"sub": None}, "claims"),
        ({"sub": "alice\n"}, "claims"),
    ],
)
async def test_a_token_with_a_wrong_claim_is_refused(product, issuer, authenticator, changes, reason):
    product.configure(issuer.table())
    assert await refusal(authenticator.caller(issuer.token(**changes))) == reason


async def test_a_token_that_expired_a_moment_ago_is_refused(product, issuer, authenticator):
    product.configure(issuer.table())
    assert await refusal(authenticator.caller(issuer.token(exp=time.time() - 1))) == "expired"


async def test_only_the_issuers_own_key_signs(product, issuer, authenticator):
    product.configure(issuer.table())
    stranger = ec.generate_private_key(ec.SECP256R1())
    for key, algorithm in (None, "none"), ("a shared secret of thirty-two bytes", "HS256"), (stranger, "ES256"):
        token = jwt.encode(issuer.claims(), key, algorithm, {"kid": issuer.id})
        assert await refusal(authenticator.caller(token)) == "signature"


@pytest.mark.parametrize("id", ["second", "first"])
async def test_a_new_key_works_at_its_first_use_and_the_old_one_stops(product, issuer, authenticator, id):
    product.configure(issuer.table())
    old = issuer.token()
    await authenticator.caller(old)
    issuer.rotate(id)
    assert (await authenticator.caller(issuer.token())).name == "corp:alice"
    assert await refusal(authenticator.caller(old)) == "signature"


async def test_many_tokens_with_unknown_keys_share_their_fetches(product, issuer, authenticator):
    product.configure(issuer.table())
    await authenticator.caller(issuer.token())
    tokens = [jwt.encode(issuer.claims(), issuer.key, "ES256", {"kid": str(number)}) for number in range(30)]
    assert set(await asyncio.gather(*(refusal(authenticator.caller(token)) for token in tokens))) == {"signature"}
    assert issuer.paths.count("/keys") <= 3


async def test_known_keys_outlast_an_outage_but_not_for_ever(product, issuer, authenticator, monkeypatch):
    product.configure(issuer.table())
    await authenticator.caller(issuer.token())
    issuer.routes["/keys"] = Response(status=500)
    monkeypatch.setattr(oidc_provider, "FRESH_SECONDS", 0)
    assert await authenticator.caller(issuer.token())
    monkeypatch.setattr(oidc_provider, "STALE_SECONDS", 0)
    with pytest.raises(BackendFailed, match="answered 500"):
        await authenticator.caller(issuer.token())


async def test_the_same_name_from_two_issuers_is_two_people(product, issuer, authenticator):
    other = Issuer()
    try:
        product.configure(issuer.table(more="prefix = false") + other.table("partner"))
        ours, theirs = [await authenticator.caller(each.token(groups=["ops"])) for each in (issuer, other)]
        assert ours.among(("alice",)) and ours.among(("group:ops",))
        assert not theirs.among(("alice", "group:ops"))
        assert await refusal(authenticator.caller(other.token(iss=issuer.url))) == "signature"
        assert (await authenticator.caller(issuer.token(groups=["partner:ops"]))).groups == frozenset()
    finally:
        other.close()


@pytest.mark.parametrize("name", ["local", "LoCaL", "*", "group:ops", "partner:alice", "\u212aim"])
async def test_an_issuer_without_a_prefix_cannot_name_someone_else(product, issuer, authenticator, name):
    product.configure(issuer.table(more="prefix = false"))
    assert await refusal(authenticator.caller(issuer.token(sub=name))) == "claims"


async def test_audience_clients_and_scopes_follow_the_config_as_it_changes(product, issuer, authenticator):
    product.configure(issuer.table())
    assert await authenticator.caller(issuer.token())
    product.configure(
        issuer.table(more='audience = "api://gate"\nclient_ids = ["editor"]\nscopes = ["api://gate/use"]')
    )
    good = {"aud": "api://gate", "azp": "editor", "scp": "read use"}
    assert await authenticator.caller(issuer.token(**good))
    for change, reason in ({"aud": AUDIENCE}, "audience"), ({"azp": "other"}, "client"), ({"scp": "read"}, "scope"):
        assert await refusal(authenticator.caller(issuer.token(**good | change))) == reason
    product.configure("# No issuer.")
    assert await refusal(authenticator.caller(issuer.token(**good))) == "issuer"


async def test_a_kubernetes_workload_needs_its_namespace(product, issuer, authenticator):
    claims = 'claims = { "kubernetes.io.namespace" = ["agents-*"] }'
    product.configure(issuer.table("k8s", f'jwks_url = "{issuer.url}/keys"\nworkload = true\n{claims}'))

    def pod(namespace):
        return issuer.token(sub=f"system:serviceaccount:{namespace}:bot", **{"kubernetes.io": {"namespace": namespace}})

    assert (await authenticator.caller(pod("agents-eu"))).name == "k8s:system:serviceaccount:agents-eu:bot"
    assert await refusal(authenticator.caller(pod("default"))) == "claims"


async def test_a_spiffe_token_is_known_by_its_trust_domain_and_a_bundle_file(product, issuer, authenticator):
    bundle = product.home / "bundle.json"
    product.configure(f'[[auth.issuer]]\nname = "mesh"\nissuer = "spiffe://corp.example"\njwks_file = "{bundle}"')
    issuer.rotate("tokens", use="jwt-svid")
    bundle.write_text(issuer.jwks)
    assert await authenticator.caller(issuer.token(iss=None, sub="spiffe://corp.example/bot"))
    assert await refusal(authenticator.caller(issuer.token(iss=None, sub="spiffe://corp.example.net/bot"))) == "issuer"
    issuer.rotate("certificates", use="x509-svid")
    bundle.write_text(issuer.jwks)
    assert await refusal(authenticator.caller(issuer.token(iss=None, sub="spiffe://corp.example/bot"))) == "signature"


async def test_an_id_token_signs_in_with_a_role_and_calls_nothing(product, issuer, authenticator):
    product.configure(
        issuer.table() + '[auth.console]\nissuer = "corp"\nclient_id = "c"\napprovers = "group:corp:leads"'
    )
    id_token = issuer.token(aud="c", nonce="n", groups=["leads"])
    assert (await authenticator.signed_in(id_token, "n")).role == "approver"
    assert await refusal(authenticator.signed_in(id_token, "another")) == "claims"
    assert await refusal(authenticator.signed_in(issuer.token(aud="c", nonce="n"), "n")) == "role"
    assert await refusal(authenticator.signed_in(issuer.token(nonce="n", groups=["leads"]), "n")) == "audience"
    assert await refusal(authenticator.caller(id_token)) == "audience"


def table(name="a", url="https://a.example", more=""):
    return f'[[auth.issuer]]\nname = "{name}"\nissuer = "{url}"\n{more}\n'


@pytest.mark.parametrize(
    ("config", "fault"),
    [
        (table("Group"), "reserved"),
        (table(url="http://a.example"), "https"),
        (table() + table(url="https://b.example"), "of its own"),
        (table(more="prefix = false") + table("b", "https://b.example", "prefix = false"), "only one"),
        (table(url="https://token.actions.githubusercontent.com"), "require a claim"),
        (table(more='audience = "c"') + '[auth.console]\nissuer = "a"\nclient_id = "c"', "also an audience"),
        ("[server]\ntls_proxy = true", "proxy's address"),
        ('[server]\nurl = "http://gate.example"', "https"),
    ],
)
def test_an_unsafe_config_is_refused(config, fault):
    with pytest.raises(InvalidInput, match=fault):
        parse_config(config)
