from hypothesis import given
from hypothesis import strategies as st

from browsergate.browser.actions.diff import difference


def test_new_text_comes_with_the_line_before_it():
    assert difference(['"Total"', '"3"'], ['"Total"', '"4"']) == ['  "Total"', '- "3"', '+ "4"']


def test_a_moved_element_is_shown_once_where_it_now_stands():
    a, b, c = (f'button "{name}" [ref=e{n}]' for n, name in enumerate("abc"))
    assert difference([a, b, c], [b, c, a]) == [f"  {c}", f"~ {a}"]


def test_a_long_removal_is_summed_up():
    assert difference([f'"{n}"' for n in range(50)], []) == ['- "0"', '- "1"', '- "2"', "- (46 more lines)", '- "49"']


@given(*[st.lists(st.sampled_from([f'"{letter}"' for letter in "abcdef"]), max_size=30)] * 2)
def test_no_new_line_goes_unreported(old, new):
    lines = difference(old, new)
    assert bool(lines) == (old != new)
    assert all(f"+ {line}" in lines for line in set(new) - set(old))
