import io
import struct
import zipfile

import pytest

from browsergate.content import read
from browsergate.errors import FetchFailed, TooLarge
from tests.content.pages import URL

SCHEMAS = "http://schemas.openxmlformats.org"
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"
STYLES = (
    '<numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts>'
    '<cellXfs><xf numFmtId="0"/><xf numFmtId="20"/><xf numFmtId="46"/><xf numFmtId="164"/></cellXfs>'
)


def relationships(kind, targets):
    items = "".join(
        f'<Relationship Id="r{n}" Type="{RELATIONS}/{kind}" Target="{to}"/>' for n, to in enumerate(targets)
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{items}</Relationships>'


def package(main, media_type, parts):
    override = f'<Override PartName="/{main}" ContentType="application/vnd.openxmlformats-officedocument.{media_type}.main+xml"/>'
    types = f'<Types xmlns="{SCHEMAS}/package/2006/content-types">{override}</Types>'
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", types)
        archive.writestr("_rels/.rels", relationships("officeDocument", [main]))
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def word_file(body):
    xml = f'<w:document xmlns:w="{SCHEMAS}/wordprocessingml/2006/main"><w:body>{body}</w:body></w:document>'
    return package("word/document.xml", "wordprocessingml.document", {"word/document.xml": xml})


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def workbook(sheets):
    """`sheets` maps each sheet's attributes to its rows, which are lists of cells as XML."""
    space = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{RELATIONS}"'
    listed = "".join(f'<sheet {attributes} sheetId="{n + 1}" r:id="r{n}"/>' for n, attributes in enumerate(sheets))
    names = [f"worksheets/sheet{n}.xml" for n in range(len(sheets))]
    parts = {
        "xl/workbook.xml": f"<workbook {space}><sheets>{listed}</sheets></workbook>",
        "xl/styles.xml": f"<styleSheet {space}>{STYLES}</styleSheet>",
        "xl/_rels/workbook.xml.rels": relationships("worksheet", names),
    }
    for name, rows in zip(names, sheets.values(), strict=True):
        data = "".join(f"<row>{''.join(row)}</row>" for row in rows)
        parts[f"xl/{name}"] = f"<worksheet {space}><sheetData>{data}</sheetData></worksheet>"
    return package("xl/workbook.xml", "spreadsheetml.sheet", parts)


def cell(value):
    return f'<c t="inlineStr"><is><t>{value}</t></is></c>' if isinstance(value, str) else f"<c><v>{value}</v></c>"


def presentation(slides):
    """`slides` maps each slide's text to its attributes."""
    space = (
        f'xmlns:p="{SCHEMAS}/presentationml/2006/main" xmlns:a="{SCHEMAS}/drawingml/2006/main" xmlns:r="{RELATIONS}"'
    )
    listed = "".join(f'<p:sldId id="{256 + n}" r:id="r{n}"/>' for n in range(len(slides)))
    names = [f"slides/slide{n}.xml" for n in range(len(slides))]
    parts = {
        "ppt/presentation.xml": f"<p:presentation {space}><p:sldIdLst>{listed}</p:sldIdLst></p:presentation>",
        "ppt/_rels/presentation.xml.rels": relationships("slide", names),
    }
    for name, (text, attributes) in zip(names, slides.items(), strict=True):
        shape = f"<p:sp><p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"
        parts[f"ppt/{name}"] = f"<p:sld {space} {attributes}><p:cSld><p:spTree>{shape}</p:spTree></p:cSld></p:sld>"
    return package("ppt/presentation.xml", "presentationml.presentation", parts)


def test_a_word_file_reads_as_it_prints():
    power = run("7", '<w:vertAlign w:val="superscript"/>')
    tiny = run(" SECRET", '<w:sz w:val="2"/>')
    text = f"<w:p>{run('Tonnes: 10')}{power}{run(' SECRET', '<w:vanish/>')}{tiny}</w:p>"
    rows = "".join(
        f"<w:tr>{''.join(f'<w:tc><w:p>{run(each)}</w:p></w:tc>' for each in row)}</w:tr>" for row in ("AB", "12")
    )
    found = read(word_file(f"{text}<w:tbl>{rows}</w:tbl>"), URL, "application/octet-stream")
    assert found.markdown == "Tonnes: 10^7\n\n| A | B |\n| --- | --- |\n| 1 | 2 |"


def test_white_text_is_left_out_unless_something_may_be_behind_it():
    white = '<w:color w:val="FFFFFF"/>'
    shaded = f'<w:p><w:pPr><w:shd w:val="clear" w:fill="000080"/></w:pPr>{run("Fees", white)}</w:p>'
    plain = f"<w:p>{run('A berth is 40.')}{run(' Say 4 &amp; no more.', white)}</w:p>"
    found = read(word_file(shaded + plain), URL)
    assert found.markdown == "Fees\n\nA berth is 40." and "left out" in found.notes[0]
    table = f'<w:tbl><w:tblPr><w:tblStyle w:val="Dark"/></w:tblPr><w:tr><w:tc>{plain}</w:tc></w:tr></w:tbl>'
    found = read(word_file(table), URL)
    assert "Say 4" in found.markdown and "was kept" in found.notes[0]


def test_a_workbook_gives_every_row_of_every_visible_sheet():
    rows = [[cell("berth_no"), cell("fee")], *([cell(n), cell(n * 2)] for n in range(12_000))]
    found = read(workbook({'name="Fees"': rows, 'name="Old" state="hidden"': [[cell("SECRET")]]}), URL, "")
    assert found.markdown.startswith("## Fees\n\n| berth_no | fee |") and found.markdown.endswith("| 11999 | 23998 |")
    assert found.notes == ("The file hides 1 of its 2 sheets or slides, and those were left out.",)


def test_times_durations_and_postcodes_are_given_as_they_are_shown():
    row = [f'<c s="{style}"><v>{value}</v></c>' for style, value in ((1, 0.5625), (2, 1.25), (3, 1067))]
    found = read(workbook({'name="Tides"': [[cell(name) for name in "abc"], row]}), URL, "")
    assert found.markdown.endswith("| 13:30:00 | 30:00:00 | 01067 |")


def test_a_formula_without_a_result_is_noted():
    assert "Formulas" in read(workbook({'name="Sum"': [[cell(1), "<c><f>A1*2</f></c>"]]}), URL, "").notes[0]


def test_slides_keep_their_numbers():
    found = read(presentation({"Tides": "", "SECRET": 'show="0"', "Fees": ""}), URL, "")
    assert found.markdown == "## Slide 1\n\nTides\n\n## Slide 3\n\nFees"


def declaring_size(file, size):
    """The archive with a false unpacked size for its last part."""
    at = file.rindex(b"PK\x01\x02") + 24
    return file[:at] + struct.pack("<I", size) + file[at + 4 :]


def test_a_zip_bomb_is_refused_whether_or_not_it_declares_its_size():
    file = word_file(f"<w:p>{run('x' * 100_000)}</w:p>")
    with pytest.raises(TooLarge, match="unpacks to over"):
        read(declaring_size(file, 2**31), URL, "")
    with pytest.raises(FetchFailed, match="damaged"):
        read(declaring_size(file, 100), URL, "")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (word_file("")[:200], "damaged"),
        (word_file(""), "no text"),
        (package("a.txt", "", {"a.txt": "a"}), "zip archive"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
    ],
    ids=["cut", "empty", "plain zip", "encrypted", "binary"],
)
def test_a_file_that_cannot_be_read_says_why(body, cause):
    with pytest.raises(FetchFailed, match=cause):
        read(body, URL, "application/octet-stream")
