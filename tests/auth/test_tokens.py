import json

import pytest

from browsergate.auth.api_tokens import Tokens, named
from browsergate.auth.errors import Unauthenticated
from browsergate.config.service import StoreSettings
from browsergate.errors import InvalidInput, NotFound
from browsergate.policy.grants import Principal
from browsergate.runs.repositories import open_repositories


def test_a_token_is_printed_once_stored_as_a_hash_and_audited(product, cli):
    made = cli("tokens", "create", "Alice", "--group", "research,Ops", "--tenant", "Acme")
    secret = made.stdout.strip()
    assert made.stdout == f"{secret}\n" and secret.startswith("bgt_")
    assert "No grant names alice" in made.stderr
    assert cli("tokens", "revoke", "alice").returncode == 0
    [listed] = json.loads(cli("tokens", "list", "--json").stdout)
    assert (
        listed.items() >= {"name": "alice", "tenant": "acme", "groups": ["ops", "research"], "state": "revoked"}.items()
    )
    assert sorted((entry["action"], entry["id"]) for entry in product.audit("token")) == [
        ("created", listed["id"]),
        ("revoked", listed["id"]),
    ]
    assert secret.removeprefix("bgt_").encode() not in product.stored_bytes()


@pytest.mark.parametrize(
    "name", ["local", "LOCAL", " Local ", "ｌocal", "lo\u200bcal", "*", "group:ops", "tenant:acme", "okta:alice", ""]
)
def test_a_name_that_could_pass_for_another_gets_no_token(name):
    with pytest.raises(InvalidInput):
        named(name)


@pytest.mark.parametrize("tenant", ["..", "a/b", "a b", ""])
def test_a_tenant_is_one_plain_word(tenant):
    with pytest.raises(InvalidInput):
        named("alice", tenant=tenant)


@pytest.mark.parametrize("seconds", [0, -1, float("inf"), float("nan")])
async def test_every_token_expires(authenticator, seconds):
    with pytest.raises(InvalidInput):
        await authenticator.tokens.create(named("alice"), seconds=seconds)


async def test_a_callers_token_does_not_sign_in_to_the_console_nor_the_other_way_round(authenticator):
    _, for_calls = await authenticator.tokens.create(named("alice", ["ops"], "acme"))
    _, for_console = await authenticator.tokens.create(named("bob"), "console", "approver")
    assert await authenticator.caller(for_calls) == Principal("alice", frozenset({"ops"}), "acme")
    assert (await authenticator.person(for_console)).role == "approver"
    for attempt in (authenticator.person(for_calls), authenticator.caller(for_console)):
        with pytest.raises(Unauthenticated, match="is for"):
            await attempt


async def test_revoking_by_name_does_not_guess_the_tenant(postgres, tmp_path):
    async with open_repositories(tmp_path, StoreSettings(url=postgres)) as repositories:
        tokens = Tokens(repositories.audit)
        (ours, _), (theirs, secret) = [await tokens.create(named("carol", tenant=each)) for each in ("a", "b")]
        with pytest.raises(InvalidInput, match="--tenant"):
            await tokens.revoke("carol")
        with pytest.raises(NotFound):
            await tokens.revoke("nobody")
        await tokens.revoke("carol", "a")
        assert not await tokens.is_active(ours.id)
        assert await tokens.check(secret, "mcp") == theirs
