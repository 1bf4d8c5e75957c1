import json

from hypothesis import given
from hypothesis import strategies as st

from browsergate.runs.blocks import Block


@given(st.text("ab \n語😀", max_size=2000), st.integers(8, 200), st.integers(8, 200))
def test_pieces_of_text_fit_and_join_to_the_whole(text, first, others):
    pieces = list(Block("markdown", text).cut(first, others))
    assert "".join(piece.text for piece in pieces) == text
    assert all(piece.size <= (others if number else first) for number, piece in enumerate(pieces))


def merged(left, right):
    if isinstance(left, list):
        return left + right
    return left | {key: merged(left[key], value) if key in left else value for key, value in right.items()}


VALUES = st.recursive(
    st.integers() | st.text(max_size=20),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.text(max_size=4), inner, max_size=6),
)


@given(st.dictionaries(st.text(max_size=4), VALUES), st.integers(20, 200))
def test_pieces_of_json_are_each_valid_and_merge_to_the_whole(value, size):
    whole = {}
    for piece in Block.json(value).cut(size, size):
        whole = merged(whole, json.loads(piece.text))
    assert whole == value
