import pytest

from browsergate.content import read


@pytest.mark.parametrize(
    ("css", "shown"),
    [
        (".a{display:none} @media (max-width:600px){.a{display:block} .b{display:none}}", "B"),
        ("@media screen and (min-width: 48em){.a{display:none}} .b{color:red}", "B"),
        ("@media (width >= 2000px){.a{display:none}} .b{display:none}", "A"),
        ("@media print{.a{display:none}}", "A B"),
        ("@media (hover:none){.a{display:none}}", "A B"),
        (".a{display:none} @media (hover:none), print{.a{display:block}}", "A B"),
        ("@supports (gap:0){@media (min-width:1px){.a{display:none}}} .b{display:none}", "A"),
    ],
)
def test_a_page_is_read_as_a_desktop_screen_shows_it_and_in_doubt_text_is_kept(css, shown):
    page = read(f"<style>{css}</style><main><p class=a>A</p><p class=b>B</p></main>", "http://a.example/")
    assert page.markdown.split() == shown.split()
