"""The decisions that are made for Windows, tested where there is no Windows."""

from pathlib import Path

import pytest

from browsergate.cli.platforms import needs_selector_loop
from browsergate.config.loading import check_no_stray_policy, system_policy_path
from browsergate.errors import InvalidInput


def test_piped_output_is_utf8_whatever_the_code_page(product, serve):
    site = serve({"/": "<h1>Kiel → 東京</h1><p>The ferry leaves at nine.</p>"})
    product.env["PYTHONIOENCODING"] = "cp1252"
    assert "Kiel → 東京" in product.cli("scrape", site.url).stdout
    assert "'→'" in product.cli("install", "→").stderr


@pytest.mark.parametrize(
    ("platform", "store_url", "needed"),
    [("win32", "postgresql://db/gate", True), ("win32", None, False), ("linux", "postgresql://db/gate", False)],
)
def test_only_postgresql_on_windows_changes_the_event_loop(platform, store_url, needed):
    assert needs_selector_loop(platform, store_url) is needed


def test_a_policy_that_any_windows_user_could_have_made_is_neither_used_nor_ignored(tmp_path, monkeypatch):
    # On this system "C:" is an ordinary folder's name.
    monkeypatch.chdir(tmp_path)
    system, stray = system_policy_path("win32"), Path("C:/ProgramData/browsergate/policy.toml")
    assert system.is_relative_to("C:/Program Files")
    check_no_stray_policy(system, "win32")
    stray.parent.mkdir(parents=True)
    stray.touch()
    with pytest.raises(InvalidInput, match="move it to C:/Program Files"):
        check_no_stray_policy(system, "win32")
    check_no_stray_policy(system, "linux")
    system.parent.mkdir(parents=True)
    system.touch()
    check_no_stray_policy(system, "win32")
