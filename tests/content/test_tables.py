import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from tests.content.pages import markdown


def rows(html: str) -> list[list[str]]:
    lines = [line for line in markdown(html).splitlines() if line.startswith("|") and "---" not in line]
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in lines]


def test_a_spanning_cell_is_repeated_under_each_heading() -> None:
    assert rows(
        "<table><tr><th>Route<th>Day<th>Fare<tr><td rowspan=2>Loop<td>Mon<td>4<tr><td>Sat<td>5"
        "<tr><td>Cliff<td colspan=2>Ask</table>"
    ) == [["Route", "Day", "Fare"], ["Loop", "Mon", "4"], ["Loop", "Sat", "5"], ["Cliff", "Ask", "Ask"]]


def test_short_rows_and_hidden_cells_move_nothing() -> None:
    html = "<table><tr><th>A<th>B<th>C<tr><td>1<td hidden>x<td><b>3|4</b><tr><td>5</table>"
    assert markdown(html).endswith("| 1 |  | **3\\|4** |\n| 5 |  |  |")


def test_stacked_headers_are_joined() -> None:
    assert rows(
        "<table><thead><tr><th rowspan=2>Plan<th colspan=2>Price<tr><th>Month<th>Year</thead>"
        "<tr><td>Pro<td>$9<td>$90</table>"
    ) == [["Plan", "Price / Month", "Price / Year"], ["Pro", "$9", "$90"]]


def test_a_section_row_is_said_once_however_wide_it_claims_to_be() -> None:
    assert rows("<table><tr><th>A<th>B<tr><td colspan=999>Extras<tr><td>1<td>2</table>")[1] == ["Extras", ""]


def test_a_table_in_a_cell_stays_in_that_cell() -> None:
    inner = "<table><tr><td>Width<td>3 m<tr><td>Depth<td>2 m</table>"
    assert rows(f"<table><tr><th>Berth<th>Size<tr><td>A1<td>{inner}</table>")[1] == ["A1", "Width: 3 m; Depth: 2 m"]


def test_a_table_that_only_lays_out_the_page_gives_way_to_its_content() -> None:
    html = "<table><tr><td><h1>Fees</h1><table><tr><th>Boat<th>Fee<tr><td>Ketch<td>37</table><td><p>Aside</table>"
    assert markdown(html) == "# Fees\n\n| Boat | Fee |\n| --- | --- |\n| Ketch | 37 |\n\nAside"


def test_labelled_values_get_no_false_header() -> None:
    assert rows("<table><tr><th>Weight<td>2 kg<tr><th>Colour<td>Red</table>")[:2] == [["", ""], ["Weight", "2 kg"]]


CELLS = [["Plan", "Seats", "Price"], ["Solo", "1", "$5"], ["Team", "10", "$40"]]


def nested(row: str, cell: str) -> str:
    return "".join(row.format("".join(map(cell.format, line))) for line in CELLS)


@pytest.mark.parametrize(
    "html",
    [
        f"<div role=table>{nested('<div role=row>{}</div>', '<span role=cell>{}</span>')}</div>",
        f"<div style='display:grid;grid-template-columns:repeat(3, 1fr)'>{nested('{}', '<div>{}</div>')}</div>",
        f"<div style='grid-template-columns: 2fr minmax(0, 1fr) 1fr'>{nested('{}', '<div>{}</div>')}</div>",
        f"<div class='grid grid-cols-1 md:grid-cols-3'>{nested('{}', '<div>{}</div>')}</div>",
        f"<div>{nested('<div class=grid-cols-3>{}</div>', '<div>{}</div>')}</div>",
        f"<div class=price-table>{nested('<div>{}</div>', '<div>{}</div>')}</div>",
        f"<style>.g{{display:grid;grid-template-columns:1fr 1fr 1fr}}</style><div class=g>{nested('{}', '<p>{}</p>')}",
    ],
)
def test_a_table_drawn_with_roles_or_styles_is_a_table(html: str) -> None:
    assert rows(html) == CELLS


def test_a_grid_of_tiles_is_no_table() -> None:
    assert not rows("<div class=grid-cols-3>" + "".join(f"<div>Photo {n}</div>" for n in range(9)) + "</div>")


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ('<i class="fa fa-check"></i>', '<i class="fa fa-times"></i>'),
        ('<svg class="lucide lucide-check"></svg>', '<svg class="lucide lucide-x"></svg>'),
        ('<svg aria-label="Included"></svg>', '<svg aria-label="Not included"></svg>'),
        ("<svg><title>Yes</title></svg>", "<svg><title>No</title></svg>"),
        ('<svg><use href="#icon-tick"/></svg>', '<svg><use href="#icon-cross"/></svg>'),
        ('<svg><path d="M5 13l4 4L19 7"/></svg>', '<svg><path d="M6 18L18 6M6 6l12 12"/></svg>'),
        ('<svg class="h-5 text-green-500"></svg>', '<svg class="h-5 text-red-500"></svg>'),
        ('<img src="/i/green-check.svg">', '<img src="/i/dash.svg">'),
        ('<span class="material-icons">check</span>', '<span class="material-icons">close</span>'),
    ],
)
def test_icons_in_cells_become_ticks_and_crosses(yes: str, no: str) -> None:
    assert rows(f"<table><tr><th>Feature<th>Pro<th>Free<tr><td>SSO<td>{yes}<td>{no}</table>")[1] == ["SSO", "✓", "✗"]


def test_a_cross_in_a_feature_list_is_not_lost() -> None:
    html = '<ul><li><i class="bi bi-check"></i> Locker<li><i class="bi bi-x"></i> Crane</ul>'
    assert markdown(html) == "- ✓ Locker\n- ✗ Crane"


@seed(7)
@settings(max_examples=100, deadline=None)
@given(
    st.lists(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=4), min_size=2, max_size=5)
)
def test_any_spans_give_a_rectangle_that_holds_every_value(spans: list[list[tuple[int, int]]]) -> None:
    html = "".join(
        "<tr>" + "".join(f"<td colspan={wide} rowspan={tall}>r{y}c{x}" for x, (wide, tall) in enumerate(row))
        for y, row in enumerate(spans)
    )
    found = rows(f"<table>{html}</table>")
    assert len({len(row) for row in found}) == 1
    assert {f"r{y}c{x}" for y, row in enumerate(spans) for x in range(len(row))} <= {c for row in found for c in row}


def test_a_row_of_row_headers_under_a_head_is_no_header() -> None:
    rows = "".join(f"<tr><td><input type=checkbox><th>{name}" for name in ("Pilots", "Crew"))
    lines = markdown(f"<table><thead><tr><th><th>Group<tbody>{rows}</table>").splitlines()
    assert [line.strip("| ") for line in lines[:1] + lines[2:]] == ["Group", "Pilots", "Crew"]
