import json

import pytest

from browsergate.config.service import StoreSettings
from browsergate.runs.repositories import open_repositories
from browsergate.runs.run import Run
from browsergate.vault import Vault

SEED = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
SET = ("secrets", "set", "shop", "--domain", "shop.example")


async def test_a_piped_value_is_typed_as_given_after_a_rotation_and_is_never_shown(product, cli, run, tmp_path):
    product.env["BROWSERGATE_KEY_FILE"] = str(tmp_path / "key")
    assert "{{secret:shop}}" in cli(*SET, input="\ufeff pässword 22 \r\n").stdout
    assert "encrypted again: 1" in cli("secrets", "rotate-key", "--forget-old").stdout
    assert "ssword 22" not in cli("secrets", "list").stdout + product.stored_bytes().decode("latin-1")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BROWSERGATE_KEY_FILE", str(tmp_path / "key"))
        async with open_repositories(product.home, StoreSettings()) as repositories:
            call = Run(run.id, run.permit, run.policy, repositories)
            assert await Vault(repositories).fill(call, "{{secret:shop}}", "https://shop.example/") == " pässword 22 "


def test_a_totp_key_is_listed_and_deleted(cli):
    cli(*SET, "--totp", input=f"otpauth://totp/Shop?secret={SEED}\n")
    [listed] = json.loads(cli("secrets", "list", "--json").stdout)
    assert (listed["placeholder"], listed["domains"]) == ("{{totp:shop}}", ["shop.example"])
    assert cli("secrets", "delete", "shop").returncode == 0
    assert cli("secrets", "delete", "shop").stderr.startswith("not_found:")


@pytest.mark.parametrize(("extra", "piped"), [(["hunter22"], ""), ([], "hunter22\nuser: alice\n")])
def test_a_value_given_wrongly_is_refused_without_being_printed(cli, extra, piped):
    result = cli(*SET, *extra, input=piped)
    assert result.stderr.startswith("invalid_input:")
    assert "hunter22" not in result.stderr
