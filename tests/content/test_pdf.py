import textwrap

import pytest

from browsergate.content import read
from browsergate.content.formats.pdf.bidi import reading_order, word_text
from browsergate.errors import FetchFailed
from tests.content.pages import URL

PICTURE = "q 500 0 0 500 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def stream(data):
    return f"<</Length {len(data)}>>\nstream\n{data}\nendstream"


def pdf(*pages, fields=(), letters=""):
    """Each page is a list of drawing commands, and of texts as x, y, font size and words.

    `fields` are the form fields of the first page, and `letters` are what the font's a, b, c and so on stand for.
    """
    pairs = " ".join(f"<{97 + at:02x}> <{ord(letter):04x}>" for at, letter in enumerate(letters))
    widgets = " ".join(f"{5 + at} 0 R" for at in range(len(fields)))
    kids = " ".join(f"{5 + len(fields) + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{f'/AcroForm<</Fields[{widgets}]>>' if fields else ''}>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        f"<</Type/Font/Subtype/Type1/BaseFont/Helvetica{'/ToUnicode 4 0 R' if letters else ''}>>",
        stream(f"begincmap {len(letters)} beginbfchar {pairs} endbfchar endcmap"),
        *(f"<</Type/Annot/Subtype/Widget/T(f{at}){field}>>" for at, field in enumerate(fields)),
    ]
    for number, parts in enumerate(pages):
        text = "BT /F1 {2} Tf {0} {1} Td ({3}) Tj ET".format
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R/Annots[{'' if number else widgets}]>>",
            stream("\n".join(part if isinstance(part, str) else text(*part) for part in parts)),
        ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def text_of(parts, **options):
    return read(pdf(parts, **options), URL, "application/pdf").markdown.removeprefix("## Page 1\n\n")


def table(rows, lefts, *, by_cells=False, padding=8):
    """The texts of a table whose cells break at each slash, and the heights of the lines between its rows."""
    texts, edges = [], [712]
    for row in rows:
        cells = [cell.split("/") for cell in row]
        placed = [
            (x + 4, edges[-1] - 12 - 12 * at, 10, line)
            for x, cell in zip(lefts, cells, strict=False)
            for at, line in enumerate(cell)
        ]
        texts += placed if by_cells else sorted(placed, key=lambda text: -text[1])
        edges.append(edges[-1] - 12 * max(map(len, cells)) - padding)
    return texts, edges


def grid(lefts, edges):
    across = [f"{lefts[0]} {y} m {lefts[-1]} {y} l S" for y in edges]
    return [*across, *(f"{x} {edges[0]} m {x} {edges[-1]} l S" for x in lefts)]


def test_a_pdf_keeps_its_pages_headings_paragraphs_and_tables() -> None:
    table = [["Boat", "Summer fee", "Winter fee"], ["Small ketch", "37", "21"], ["Schooner", "", "55"]]
    cells = [(72 + 120 * x, 700 - 16 * y, 11, text) for y, row in enumerate(table) for x, text in enumerate(row)]
    lines = ["The slipway will be resurfaced before the start of", "the season."]
    first = [(72, 720, 20, "Minutes"), *((72, 690 - 13 * y, 11, text) for y, text in enumerate(lines))]
    assert read(pdf(first, cells), URL, "application/octet-stream").markdown == (
        "## Page 1\n\n### Minutes\n\nThe slipway will be resurfaced before the start of the season.\n\n## Page 2\n\n"
        "| Boat | Summer fee | Winter fee |\n| --- | --- | --- |\n| Small ketch | 37 | 21 |\n| Schooner |  | 55 |"
    )


def test_a_raised_digit_in_a_pdf_does_not_join_the_number_before_it() -> None:
    assert "10^7" in read(pdf([(72, 700, 12, "10"), (85, 705, 8, "7")]), URL, "application/pdf").markdown


JOBS = [["Code", "Work", "Fee"], ["Quay/North", "Paint the/Blue Hull", "610"], ["C3", "Mast", "95"]]
JOBS_TABLE = (
    "| Code | Work | Fee |\n| --- | --- | --- |\n| Quay North | Paint the Blue Hull | 610 |\n| C3 | Mast | 95 |"
)
LEFTS = [50, 150, 330, 420]


@pytest.mark.parametrize("by_cells", [False, True])
@pytest.mark.parametrize("ruled", [False, True])
def test_a_wrapped_cell_stays_in_its_row(by_cells, ruled):
    texts, edges = table(JOBS, LEFTS, by_cells=by_cells)
    assert text_of(texts + (grid(LEFTS, edges) if ruled else [])) == JOBS_TABLE


def test_rows_with_no_line_between_them_stay_apart():
    texts, edges = table([["Boat", "Fee"], ["Ketch", "37"], ["Yawl", "21"]], LEFTS, padding=2)
    lines = grid(LEFTS[:3], [edges[0], edges[1], edges[-1]])
    assert text_of(texts + lines).endswith("| Ketch | 37 |\n| Yawl | 21 |")


def test_a_cell_that_spans_rows_is_in_each():
    texts, edges = table([["Boat", "Fee"], ["Ketch", "37"], ["", "21"]], LEFTS)
    lines = [*grid(LEFTS[:3], [*edges[:2], edges[3]]), f"150 {edges[2]} m 330 {edges[2]} l S"]
    assert text_of(texts + lines).endswith("| Ketch | 37 |\n| Ketch | 21 |")


@pytest.mark.parametrize("offset", [0, 6])
def test_columns_drawn_across_the_page_are_read_one_after_another(offset):
    stories = [
        f"The {name} quay {'takes boats of any length and ' * 6}closes at dusk." for name in ("old", "new", "far")
    ]
    lines = [
        (30 + 190 * column, 700 - 13 * row - offset * (column % 2), 9, line)
        for column, story in enumerate(stories)
        for row, line in enumerate(textwrap.wrap(story, 40))
    ]
    title = (30, 725, 9, "A heading that is long enough to run across the first gutter of the page, and on beyond it")
    assert text_of([title, *sorted(lines, key=lambda line: -line[1])]).split("\n\n") == [title[3], *stories]


def test_a_forms_values_stand_by_their_labels():
    labels = [(50, 700, 10, "Vessel:"), (70, 660, 10, "Insured"), (70, 620, 10, "For sale"), (50, 580, 10, "Port:")]
    box = "/FT/Btn/AP<</N<</Yes 4 0 R>>>>"
    fields = [
        "/FT/Tx/V(Grey Heron)/Rect[88 695 300 712]",
        f"{box}/V/Yes/AS/Yes/Rect[56 658 66 668]",
        f"{box}/V/Off/AS/Off/Rect[56 618 66 628]",
        "/FT/Ch/Ff 131072/Opt[[(k)(Kiel)][(o)(Oslo)]]/V(o)/Rect[76 575 300 592]",
        "/FT/Tx/F 2/V(SECRET)/Rect[88 500 300 512]",
    ]
    assert text_of(labels, fields=fields) == "Vessel: Grey Heron\n\n☑ Insured\n\n☐ For sale\n\nPort: Oslo"


def test_right_to_left_text_is_in_reading_order():
    assert text_of([(72, 700, 12, "gfed 250 cba")], letters="سعرقاتب") == "سعر 250 قاتب"


@pytest.mark.parametrize(
    ("seen", "typed"),
    [
        ([".2030", "תנשל", "(ךרעב)"], "(בערך) לשנת 2030."),
        (["ןאכ", "Windows", "11", "ןקתומ"], "מותקן Windows 11 כאן"),
        (["The", "words", "לודג", "למנ", "mean", "big", "port"], "The words נמל גדול mean big port"),
        (["1,250.5-ב"], "ב-1,250.5"),
    ],
)
def test_numbers_and_latin_words_keep_their_own_order(seen, typed):
    assert " ".join(reading_order([word_text(list(word)) for word in seen])) == typed


@pytest.mark.parametrize("turn", ["0 1 -1 0 612 0 cm", "0 -1 1 0 0 700 cm"])
def test_a_table_on_its_side_is_read_upright(turn):
    texts, edges = table(JOBS, LEFTS)
    assert text_of([turn, "1 0 0 1 0 -200 cm", *texts, *grid(LEFTS, edges)]) == JOBS_TABLE


def test_text_that_nobody_sees_in_a_pdf_is_left_out():
    unseen = [(72, 680, 0.5, "SECRET"), (900, 660, 10, "SECRET"), "q 3 Tr", (72, 655, 10, "SECRET"), "Q"]
    unseen += ["1 g", (72, 640, 10, "SECRET")]
    on_black = ["0 g 60 590 200 30 re f 1 g", (72, 600, 10, "Label")]
    assert text_of([(72, 700, 10, "Fees"), *unseen, *on_black]) == "Fees\n\nLabel"


def test_the_recognised_text_over_a_scan_is_read():
    assert text_of([PICTURE, "3 Tr", (72, 400, 10, "Fees")]) == "Fees"


def test_pages_that_were_not_wholly_read_are_named():
    found = read(pdf([(72, 700, 10, "Fees")], [PICTURE], [(72, 700, 10, "Map"), PICTURE], []), URL, "")
    assert found.notes == (
        "These pages of the PDF have no text and may be scans, which take OCR to read: 2.",
        "These pages of the PDF have pictures, which were not read: 3.",
    )
    with pytest.raises(FetchFailed, match="no text"):
        read(pdf([PICTURE]), URL, "")


def test_a_value_that_was_painted_over_gives_way_to_its_correction():
    found = read(pdf([(50, 700, 11, "Berth fee 19"), "q 1 g 45 695 99 16 re f Q", (50, 700, 11, "Berth fee 49")]), URL)
    assert found.markdown.endswith("\n\nBerth fee 49") and "painted over" in found.notes[0]


def test_a_table_drawn_one_column_after_another_keeps_its_labels():
    rows = [("Boat", "Metres"), *((f"Ketch {letter}", str(at)) for at, letter in enumerate("ABCDEFGHIJKLMNO"))]
    texts = [(x, 700 - 16 * at, 11, row[column]) for column, x in enumerate((50, 250)) for at, row in enumerate(rows)]
    assert text_of(texts).splitlines()[2:] == [f"| {name} | {metres} |" for name, metres in rows[1:]]
