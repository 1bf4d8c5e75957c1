from hypothesis import given, seed, settings
from hypothesis import strategies as st

from browsergate.content import Passage, answering, best_passages, passages, terms

GUIDE = """# Harbour

Open all year.

## Mooring

Boats are moored at the east pontoon. See [the map](https://maps.example/refunds).

## Fees

### Visitors

A night is £24.

### Refunds

We refund cancelled bookings within a week.
"""


def test_a_passage_knows_the_headings_above_it() -> None:
    assert passages(GUIDE)[2] == Passage(("Harbour", "Fees", "Visitors"), "A night is £24.")


def test_a_code_block_is_never_split_nor_taken_for_headings() -> None:
    code = "```sh\n" + "# step\n\nberth book\n" * 200 + "```"
    assert passages(f"# Use\n\n{code}") == [Passage(("Use",), code)]


def test_each_piece_of_a_long_table_has_its_header_and_whole_rows() -> None:
    header, rows = ["| Berth | Fee |", "| --- | --- |"], [f"| B{n} | {n}. Per night |" for n in range(200)]
    pieces = [passage.text.split("\n") for passage in passages("\n".join(header + rows))]
    assert len(pieces) > 1 and all(piece[:2] == header for piece in pieces)
    assert [row for piece in pieces for row in piece[2:]] == rows


def test_word_forms_case_and_accents_do_not_matter() -> None:
    assert terms("The Supported RÉGIONS") == terms("supports region")
    assert set(terms("max retries")) <= set(terms("maxRetries")) & set(terms("max_retries"))


def test_the_best_passage_comes_first_and_link_targets_do_not_count() -> None:
    assert [each.headings[-1] for each in best_passages(GUIDE, "how are refunds handled?")] == ["Refunds"]


def test_a_question_about_cost_finds_a_price() -> None:
    assert best_passages(GUIDE, "how much does it cost")[0].text == "A night is £24."


def test_languages_without_spaces_are_searched() -> None:
    text = "# 一\n\n图书馆周末开放。\n\n# 二\n\n阅览室新增了四十个座位。"
    assert best_passages(text, "有多少座位")[0].headings == ("二",)


def test_nothing_is_returned_when_nothing_bears_on_the_query() -> None:
    assert best_passages(GUIDE, "what is the helicopter") == best_passages("", "fees") == []
    assert answering(GUIDE, "") == ""


def test_answers_stand_under_their_headings_in_page_order() -> None:
    assert answering(GUIDE, "refund visitors") == (
        "# Harbour\n\n## Fees\n\n### Visitors\n\nA night is £24.\n\n"
        "### Refunds\n\nWe refund cancelled bookings within a week."
    )


@seed(7)
@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["# ", "## ", "\n", "\n\n", "```", "| ", "| --- |", "- ", "Tide. " * 90, None])))
def test_no_word_is_lost_between_passages(parts: list[str | None]) -> None:
    text = "".join(part or f" w{index} " for index, part in enumerate(parts))
    kept = " ".join(" ".join((*each.headings, each.text)) for each in passages(text)).split()
    assert {word for word in text.split() if word.startswith("w")} <= set(kept)
