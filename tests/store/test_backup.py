import json

import pytest

from tests.pages import page
from tests.product import OPEN_LOOPBACK, Product


@pytest.fixture
def used(serve, product):
    """A state folder with a run, a signed-in profile and a download."""
    site = serve({"/": page("Home")})
    cookies = product.home.parent / "cookies.txt"
    cookies.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tkept-value\n")
    assert product.cli("profiles", "import", "shop", cookies).returncode == 0
    product.cli("scrape", site.url)
    (product.home / "files").mkdir(exist_ok=True)
    (product.home / "files/invoice.txt").write_text("paid")
    return site


def assert_whole(product, site, entries):
    assert [entry for entry in product.audit() if "previous" in entry] == entries
    assert product.cli("scrape", site.url, "--profile", "shop").returncode == 0
    assert site.log[-1].headers["Cookie"] == "sid=kept-value"
    assert product.cli("audit", "verify").returncode == 0
    assert (product.home / "files/invoice.txt").read_text() == "paid"


def test_a_backup_restores_whole_and_never_over_other_data(product, used, tmp_path):
    entries, fresh = [entry for entry in product.audit() if "previous" in entry], Product(tmp_path / "fresh")
    assert product.cli("store", "backup", tmp_path / "backup").returncode == 0
    assert fresh.cli("store", "restore", tmp_path / "backup").returncode == 0
    assert_whole(fresh, used, entries)
    assert "not empty" in fresh.cli("store", "restore", tmp_path / "backup").stderr


def test_sqlite_moves_to_postgresql_and_is_backed_up_from_there(product, used, postgres, tmp_path):
    entries = [entry for entry in product.audit() if "previous" in entry]
    product.configure(f'{OPEN_LOOPBACK}[store]\nurl = "{postgres}"')
    assert product.cli("store", "restore", product.home).returncode == 0
    assert_whole(product, used, entries)
    product.cli("store", "backup", tmp_path / "backup")
    assert len(json.loads(Product(tmp_path / "backup").cli("runs", "--json").stdout)) == 2


def test_a_config_that_lies_outside_the_state_folder_is_backed_up_and_restored(product, tmp_path):
    (named := tmp_path / "policy.toml").write_text('[[grant]]\nwho = ["local"]\ndomains = ["only.example"]\n')
    product.env["BROWSERGATE_CONFIG"] = str(named)
    product.cli("store", "backup", tmp_path / "backup")
    (fresh := Product(tmp_path / "fresh")).config.unlink()
    assert fresh.cli("store", "restore", tmp_path / "backup").returncode == 0
    assert "only.example" in fresh.cli("policy", "check").stdout
    assert (
        "differs from the backup's" in Product(tmp_path / "other").cli("store", "restore", tmp_path / "backup").stdout
    )
