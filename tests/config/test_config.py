import pytest

from browsergate.config.loading import PolicyFiles
from browsergate.config.schema import parse_config
from browsergate.errors import InvalidInput

CLEAN = '[[grant]]\nwho = ["alice"]\ntools = ["scrape_webpage"]\ndomains = ["vendor.example"]\nwrites = "deny"\n'


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[netwrok]", "'network'"),
        (
            '[[grant]]\nwho = ["a"]\ndomain = ["x"]',
            "grant[1]: unknown key 'domain'. The nearest valid one is 'domains'",
        ),
        ('[[grant]]\nwho = ["a"]\nbudget = { page = 1 }', "'pages'"),
        ('[[grant]]\nwho = ["a"]\ntools = ["scrape"]', "'scrape_webpage'"),
        ('[[grant]]\nwho = ["a"]\ndomains = ["a.example/docs"]', "no path"),
        ('[[grant]]\nwho = ["a"]\ndomains = ["*vendor.example"]', "not a host name"),
        ('[[grant]]\nwho = ["a"]\ndomains = ["a.example,b.example"]', "not a host name"),
        ('[[grant]]\nwho = ["a"]\nbudget = { usd = nan }', "usd"),
        ('[[grant]]\ndomains = ["a.example"]', "who"),
        ('[grant]\nwho = ["a"]', "two brackets"),
        ('[network]\nprivate = ["*"]', "every internal service"),
        ("[network]\nprivate = [localhost]", "line 2"),
    ],
)
def test_a_fault_is_named_with_its_place(text, said):
    with pytest.raises(InvalidInput) as error:
        parse_config(text)
    assert said in str(error.value)


def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path):
    typed = '[[grant]]\nwho = " Alice"\ntools = ["Scrape_Webpage "]\ndomains = [" https://Vendor.Example./"]\nwrites = "Deny"\n'
    (tmp_path / "c.toml").write_text(typed, encoding="utf-8-sig", newline="\r\n")
    assert PolicyFiles(tmp_path / "c.toml").current().config == parse_config(CLEAN)


def test_a_file_in_another_encoding_is_named_as_such(tmp_path):
    (tmp_path / "c.toml").write_text(CLEAN, encoding="utf-16")
    with pytest.raises(InvalidInput, match="not UTF-8"):
        PolicyFiles(tmp_path / "c.toml").current()


def test_a_named_file_that_is_missing_does_not_mean_the_open_default(tmp_path):
    with pytest.raises(InvalidInput, match="cannot read"):
        PolicyFiles(tmp_path / "missing.toml").current()


@pytest.mark.parametrize(
    "damage", [lambda path: path.write_text("[["), lambda path: path.write_text(""), lambda path: path.unlink()]
)
def test_a_bad_emptied_or_deleted_file_leaves_the_last_good_policy_in_force(tmp_path, damage):
    path = tmp_path / "c.toml"
    path.write_text(CLEAN)
    files = PolicyFiles(path)
    good = files.current()
    damage(path)
    assert files.current() is good
    assert files.fault
    path.write_text(CLEAN.replace("alice", "bob"))
    assert files.current().config.grant[0].who == ("bob",)
    assert files.fault is None
