from types import SimpleNamespace

import pytest

from browsergate.errors import BackendFailed, InvalidInput, NotFound, PolicyDenied
from browsergate.policy.grants import Principal
from browsergate.policy.patterns import SitePattern
from browsergate.policy.urls import Site
from browsergate.store.tables import secrets
from browsergate.vault import totp

ALICE = Principal("alice")
PASSWORD = "correct horse & battery"
DOMAINS = tuple(map(SitePattern.parse, ("shop.example", "127.0.0.1:3000", "wiki.corp")))
LOGIN = "https://shop.example/login"
# The key of RFC 6238's test vectors, whose code at second 1111111111 is 14050471.
SEED = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"


@pytest.fixture
async def run(process):
    await process.secrets.put(ALICE, "shop", PASSWORD, DOMAINS)
    return process.call(tool="browser_open")


def at(monkeypatch, seconds):
    monkeypatch.setattr(totp, "time", SimpleNamespace(time=lambda: seconds))


@pytest.mark.parametrize("frame", [LOGIN, "http://127.0.0.1:3000/", "http://wiki.corp/"])
async def test_a_placeholder_is_filled_on_its_sites(process, run, frame):
    assert await process.vault.fill(run, "<{{secret:shop}}>{{ secret: shop }}", frame) == f"<{PASSWORD}>{PASSWORD}"


async def test_a_typed_secret_confines_the_scope_and_is_masked_and_audited(process, run, on_disk):
    await process.vault.fill(run, "{{secret:shop}}", LOGIN)
    assert not run.scope.judge(Site("bank.example", 443)).allowed
    assert run.scope.redactor.scrub("?p=correct+horse+%26+battery") == "?p=[redacted]"
    assert b'"change":"used"' in on_disk()
    assert b"correct horse" not in on_disk()


@pytest.mark.parametrize(
    "frame",
    [
        "https://bank.example/",
        "https://shop.example.bank.example/",
        "https://shop.example@bank.example/",
        "https://www.shop.example/",
        "http://shop.example/",
        "http://127.0.0.1:3001/",
        "about:srcdoc",
        "",
    ],
)
async def test_a_placeholder_is_refused_anywhere_else(process, run, frame):
    with pytest.raises(PolicyDenied):
        await process.vault.fill(run, "{{secret:shop}}", frame)
    assert not run.scope.signed_in


async def test_text_without_a_placeholder_is_left_alone(process, run):
    assert await process.vault.fill(run, "{{name}} secret:shop", "about:blank") == "{{name}} secret:shop"
    assert not run.scope.signed_in


async def test_a_secret_is_refused_where_the_models_script_has_run(process, run):
    run.scope.scripted = True
    with pytest.raises(PolicyDenied, match="JavaScript"):
        await process.vault.fill(run, "{{secret:shop}}", LOGIN)


@pytest.mark.parametrize("who", [{"who": "bob"}, {"tenant": "other"}])
async def test_anothers_secret_looks_like_none(process, run, who):
    other = process.call(**who)
    assert await process.vault.placeholders(other.principal) == []
    with pytest.raises(NotFound, match="those that are: none"):
        await process.vault.fill(other, "{{secret:shop}}", LOGIN)


async def test_a_value_that_looks_like_a_placeholder_is_typed_as_it_is(process, run):
    await process.secrets.put(ALICE, "odd", "{{secret:shop}}", DOMAINS)
    assert await process.vault.fill(run, "{{secret:odd}}", LOGIN) == "{{secret:shop}}"


async def test_a_row_edited_to_name_another_site_does_not_open(process, run):
    await process.repositories.store.write(lambda db: db.execute(secrets.update().values(domains=["bank.example"])))
    with pytest.raises(BackendFailed, match="altered"):
        await process.vault.fill(run, "{{secret:shop}}", "https://bank.example/")


@pytest.mark.parametrize(
    ("given", "code"),
    [
        (SEED, "050471"),
        ("gezd gnbv gy3t qojq gezd gnbv gy3t qojq", "050471"),
        (f"otpauth://totp/Shop:alice?secret={SEED}&issuer=Shop&digits=8", "14050471"),
    ],
)
async def test_a_one_time_code_stands_beside_the_password_of_its_name(process, run, monkeypatch, given, code):
    await process.secrets.put(ALICE, "shop", given, DOMAINS, "totp")
    at(monkeypatch, 1111111111)
    assert await process.vault.fill(run, "{{secret:shop}} {{totp:shop}}", LOGIN) == f"{PASSWORD} {code}"
    assert await process.vault.placeholders(ALICE) == ["{{secret:shop}}", "{{totp:shop}}"]


async def test_a_code_about_to_lapse_gives_way_to_the_next(monkeypatch):
    at(monkeypatch, 1111111109.99)
    assert await totp.code(SEED) == "050471"


async def test_the_key_behind_a_code_can_never_be_typed(process, run):
    await process.secrets.put(ALICE, "second", SEED, DOMAINS, "totp")
    with pytest.raises(NotFound, match=r"\{\{totp:second\}\}"):
        await process.vault.fill(run, "{{secret:second}}", LOGIN)


@pytest.mark.parametrize(
    "given", ["234567", "not base 32!", "", f"otpauth://hotp/a?secret={SEED}", "https://a.example"]
)
def test_what_is_not_a_totp_key_is_refused(given):
    with pytest.raises(InvalidInput):
        totp.checked(given)
