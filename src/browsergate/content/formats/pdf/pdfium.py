"""What PDFium finds on a page: words, ruled lines, pictures and the values of form fields."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from statistics import median
from typing import Any

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import PdfMatrix, raw

from browsergate.content.formats.pdf.bidi import RIGHT_TO_LEFT, word_text
from browsergate.content.formats.pdf.geometry import SOFT_HYPHEN, Bounds, Word, lines_of

# PDFium puts U+FFFE where it joined a word that was hyphenated across lines.
_WORD = re.compile(r"[^\s\ufffe\x02]+[\ufffe\x02]?")
_HYPHEN = re.compile("[\ufffe\x02]")
_SPACE, _NO_SPACE = re.compile(r"(?<=\S\S) (?=\S)"), "\u200b"
_LINE = re.compile(r"[^\r\n]+")
_LIGATURES = str.maketrans({chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)})
# In font sizes.
_LINE_HEIGHT, _DESCENT = 1.15, 0.25
# In points.
_MIN_TEXT_HEIGHT = 1.5
_MAX_RULE_WIDTH = 3
_MIN_RULE_LENGTH = 5
_MAX_FIELD_HEIGHT = 12
# A page with more paths than this is a drawing, and a path with more segments is a shape.
_MAX_PATHS, _MAX_SEGMENTS = 20_000, 2_000
_MAX_COVERS, _MAX_COVER_HEIGHT = 200, 40
_MAX_NESTING = 8
_NEARLY_WHITE = 250
_SAMPLES = 40
_SCANNED = 0.8


@dataclass
class PageContent:
    # In the order drawn, which is usually the order of reading.
    words: list[Word] = field(default_factory=list)
    # What was typed into form fields and text boxes, which is drawn apart from the page.
    values: list[Word] = field(default_factory=list)
    rules: list[Bounds] = field(default_factory=list)
    characters: int = 0
    # The share of the page that its pictures cover.
    pictured: float = 0
    # Whether its fonts do not say which letters they draw.
    garbled: bool = False
    # Whether it has right-to-left text with vowel marks, whose places PDFium reports loosely.
    vocalized: bool = False
    painted_over: bool = False


def content_of(page: pypdfium2.PdfPage) -> PageContent:
    with closing(page.get_textpage()) as text:
        return _PageReader(page, text).read()


class _PageReader:
    def __init__(self, page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> None:
        self._page, self._text, self._handle = page, text, text.raw
        self._count: int = text.count_chars()
        self._samples = range(0, self._count, self._count // _SAMPLES + 1)
        angles = Counter(
            round(math.degrees(raw.FPDFText_GetCharAngle(self._handle, at)) / 90) % 4 for at in self._samples
        )
        self._turns = max(angles, key=angles.__getitem__, default=0)
        self._box = raw.FS_RECTF()
        self._matrix = raw.FS_MATRIX()
        self._origin = ctypes.c_double(), ctypes.c_double()
        self._colour = [ctypes.c_uint() for _ in range(4)]
        self._content = PageContent(characters=self._count)
        self._frame = self._upright(*page.get_bbox())
        # Whatever white text could be seen against.
        self._backdrops: list[Bounds] = []
        # The opaque patches that may correct or redact a line, and how many were drawn before each piece of text.
        self._covers: list[Bounds] = []
        self._covers_before: dict[bytes, int] = {}

    def read(self) -> PageContent:
        self._read_graphics(self._page, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, PdfMatrix(), 0)
        self._content.words = list(self._words())
        self._content.values = list(self._values())
        unmapped = sum(raw.FPDFText_HasUnicodeMapError(self._handle, at) == 1 for at in self._samples)
        self._content.garbled = unmapped > len(self._samples) / 2
        return self._content

    def _upright(self, left: float, bottom: float, right: float, top: float) -> Bounds:
        for _ in range(self._turns):
            left, bottom, right, top = -top, left, -bottom, right
        return Bounds(left, bottom, right, top)

    def _character_box(self, index: int) -> Bounds:
        raw.FPDFText_GetLooseCharBox(self._handle, index, box := self._box)
        return self._upright(box.left, box.bottom, box.right, box.top)

    def _words(self) -> Iterator[Word]:
        text = self._text.get_text_range()
        if len(text) != self._count:
            # Positions are asked for by character index, which the text no longer matches.
            codes = (raw.FPDFText_GetUnicode(self._handle, index) for index in range(self._count))
            text = "".join(chr(min(code, 0x10FFFF) or 32) for code in codes)
        if self._content.pictured > _SCANNED:
            text = _SPACE.sub(self._checked_space, text)
        for line in _LINE.finditer(text):
            if RIGHT_TO_LEFT.search(line[0]):
                yield from self._words_by_position(text, *line.span())
            else:
                for match in self._unstacked(_WORD.finditer(text, *line.span())):
                    if self._is_seen(word := self._word(match), match.start()):
                        yield word

    def _checked_space(self, space: re.Match[str]) -> str:
        """OCR stretches each word to fit its picture, and PDFium then sees a space before the word's last letter."""
        one, two, three = (self._character_box(space.start() + step) for step in (-2, -1, 1))
        is_even = abs((three.left - two.right) - (two.left - one.right)) < (two.top - two.bottom) / 20
        return _NO_SPACE if is_even and raw.FPDFText_IsGenerated(self._handle, space.start()) else " "

    def _unstacked(self, matches: Iterator[re.Match[str]]) -> Iterator[re.Match[str]]:
        """PDFium takes a column of single digits for one word that is written downwards."""
        for match in matches:
            at = match.start()
            is_number = len(match[0]) > 1 and match[0][:2].isdigit() and not raw.FPDFText_GetCharAngle(self._handle, at)
            stacked = is_number and self._character_box(at + 1).top < self._character_box(at).bottom + 1
            yield from re.compile(".").finditer(match.string, *match.span()) if stacked else [match]

    def _word(self, match: re.Match[str]) -> Word:
        letters, start = match[0], match.start()
        first, last = self._character_box(start), self._character_box(match.end() - 1)
        if _is_raised(last, first):
            # A footnote mark or a power would otherwise become a further digit of the number before it.
            at = next(at for at in range(len(letters)) if _is_raised(self._character_box(start + at), first))
            letters = f"{letters[:at]}^{letters[at:]}"
        if not letters.isascii() or not letters.isprintable():
            letters = _HYPHEN.sub(SOFT_HYPHEN, letters.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
            letters = letters.translate(_LIGATURES).replace(_NO_SPACE, "")
        return Word(letters, min(first.left, last.left), max(first.right, last.right), *self._line_box(start, first))

    def _line_box(self, index: int, box: Bounds) -> tuple[float, float]:
        """The bottom and height of a character's line, by its font size. Its own box depends too much on the font."""
        raw.FPDFText_GetMatrix(self._handle, index, matrix := self._matrix)
        size = raw.FPDFText_GetFontSize(self._handle, index) * math.hypot(matrix.c, matrix.d)
        # The nominal size of a bitmap font can be anything.
        if not size / 4 < box.top - box.bottom < 2.5 * size:
            return box.bottom, box.top - box.bottom
        raw.FPDFText_GetCharOrigin(self._handle, index, *self._origin)
        x, y = self._origin[0].value, self._origin[1].value
        return self._upright(x, y, x, y).bottom - _DESCENT * size, _LINE_HEIGHT * size

    def _words_by_position(self, text: str, start: int, end: int) -> Iterator[Word]:
        """PDFium reverses some right-to-left runs and not others, so here only the place of each letter counts."""
        letters = []
        for index in range(start, end):
            if text[index].isprintable() and not text[index].isspace():
                box = self._character_box(index)
                letter = Word(text[index], box.left, box.right, *self._line_box(index, box))
                if self._is_seen(letter, index):
                    letters.append(letter)
        marked = _with_marks(letters)
        self._content.vocalized |= len(marked) < len(letters)
        for line in lines_of(marked):
            glyphs = _ligatures_joined(line.words)
            gaps = [(glyph.left - before.right) / (line.height or 1) for before, glyph in pairwise(glyphs)]
            # A space is about as wide as the line's other spaces, and no wider than in any usual font.
            space = min(0.65 * median([gap for gap in gaps if gap > 0.12] or [1]), 0.22)
            runs = [[glyphs[0]]]
            for gap, glyph in zip(gaps, glyphs[1:], strict=True):
                if gap > space:
                    runs.append([])
                runs[-1].append(glyph)
            for run in runs:
                yield Word(word_text([each.text for each in run]), run[0].left, run[-1].right, line.bottom, line.height)

    def _is_seen(self, word: Word, index: int) -> bool:
        """Text that is off the page, tiny, white on white, painted over or not painted is left out, as in HTML.

        A scan's recognised text is not painted either, but lies over its picture.
        """
        x, y = word.centre
        if not self._frame.contains(x, y) or 0 < word.height < _MIN_TEXT_HEIGHT:
            return False
        red, green, blue, alpha = self._colour
        if not raw.FPDFText_GetFillColor(self._handle, index, *self._colour):
            return True
        white = red.value > _NEARLY_WHITE and green.value > _NEARLY_WHITE and blue.value > _NEARLY_WHITE
        drawn = raw.FPDFText_GetTextObject(self._handle, index)
        later = self._covers[self._covers_before.get(bytes(drawn), _MAX_COVERS) :]
        if later and any(each.contains(word.left + 1, y) and each.contains(word.right - 1, y) for each in later):
            self._content.painted_over = True
            return False
        mode = raw.FPDFTextObj_GetTextRenderMode(drawn)
        is_blank = white or not alpha.value or mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE
        return not is_blank or any(backdrop.contains(x, y) for backdrop in self._backdrops)

    def _read_graphics(
        self, holder: Any, count: Callable[[Any], int], get: Callable[[Any, int], Any], outer: PdfMatrix, depth: int
    ) -> None:
        for index in range(count(holder)):
            if (kind := raw.FPDFPageObj_GetType(drawn := get(holder, index))) == raw.FPDF_PAGEOBJ_TEXT:
                self._covers_before[bytes(drawn)] = len(self._covers)
                continue
            if len(self._backdrops) + len(self._content.rules) > _MAX_PATHS:
                self._backdrops = [self._frame] * (_MAX_PATHS + 1)
                return
            raw.FPDFPageObj_GetBounds(drawn, *(edges := [ctypes.c_float() for _ in range(4)]))
            box = self._upright(*outer.on_rect(*(edge.value for edge in edges)))
            if kind == raw.FPDF_PAGEOBJ_PATH:
                self._read_path(drawn, box, outer, depth)
            elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_NESTING:
                inner = _matrix_of(drawn).multiply(outer)
                self._read_graphics(drawn, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, inner, depth + 1)
            else:
                self._backdrops.append(box)
                self._content.pictured += (kind == raw.FPDF_PAGEOBJ_IMAGE) * _area(box) / (_area(self._frame) or 1)

    def _read_path(self, path: Any, box: Bounds, outer: PdfMatrix, depth: int) -> None:
        if _is_rule(box):
            self._content.rules.append(box)
            return
        raw.FPDFPath_GetDrawMode(path, filled := ctypes.c_int(), stroked := ctypes.c_int())
        has_colour = raw.FPDFPageObj_GetFillColor(path, *self._colour)
        # A gradient or a pattern may report any colour, so only what is plainly white is passed over.
        if filled.value and not (has_colour and all(part.value == 255 for part in self._colour[:3])):
            self._backdrops.append(box)
        count = raw.FPDFPath_CountSegments(path)
        # Inside a form, a patch may be transparent without saying so.
        is_patch = filled.value and has_colour and count == 5 and box.top - box.bottom < _MAX_COVER_HEIGHT and not depth
        if is_patch and len(self._covers) < _MAX_COVERS and not raw.FPDFPageObj_HasTransparency(path):
            self._covers.append(box)
        if stroked.value and count <= _MAX_SEGMENTS:
            matrix = _matrix_of(path).multiply(outer)
            x, y, last = ctypes.c_float(), ctypes.c_float(), (0.0, 0.0)
            for index in range(count):
                raw.FPDFPathSegment_GetPoint(segment := raw.FPDFPath_GetPathSegment(path, index), x, y)
                (left, right), (bottom, top) = map(
                    sorted, zip(last, last := matrix.on_point(x.value, y.value), strict=True)
                )
                stroke = self._upright(left, bottom, right, top)
                if raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO and _is_rule(stroke):
                    self._content.rules.append(stroke)

    def _values(self) -> Iterator[Word]:
        for index in range(raw.FPDFPage_GetAnnotCount(self._page)):
            annotation = raw.FPDFPage_GetAnnot(self._page, index)
            try:
                hidden = raw.FPDFAnnot_GetFlags(annotation) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW)
                if not hidden and (text := " ".join(_annotation_text(self._page.formenv, annotation).split())):
                    raw.FPDFAnnot_GetRect(annotation, rect := self._box)
                    box = self._upright(rect.left, min(rect.bottom, rect.top), rect.right, max(rect.bottom, rect.top))
                    # The text of a low field is centred in it, and that of a tall one starts at its top.
                    middle = box.top - min(box.top - box.bottom, 2 * _MAX_FIELD_HEIGHT) / 2
                    right = min(box.right, box.left + len(text) * _MAX_FIELD_HEIGHT / 2)
                    yield Word(text, box.left, right, middle - _MAX_FIELD_HEIGHT / 2, _MAX_FIELD_HEIGHT)
            finally:
                raw.FPDFPage_CloseAnnot(annotation)


def _annotation_text(form: Any, annotation: Any) -> str:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind in (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_TEXT):
        text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        return f"[Comment: {text}]" if text and kind == raw.FPDF_ANNOT_TEXT else text
    if kind != raw.FPDF_ANNOT_WIDGET:
        return ""
    if not form:
        return _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
    field_type = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if field_type in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return "☑" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
    if field_type == raw.FPDF_FORMFIELD_TEXTFIELD and (
        raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    ):
        return ""
    # A list shows the label of an option, which may differ from its value.
    options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
    chosen = [at for at in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, at)]
    labels = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, at) for at in chosen)
    return labels or _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _string(function: Callable[..., int], *arguments: object) -> str:
    """Calls a PDFium function that writes UTF-16 to a buffer, first for the size and then for the text."""
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def _ligatures_joined(letters: list[Word]) -> list[Word]:
    """The letters of a ligature share one box, and may come in either order. In Arabic, lam is the first."""
    glyphs = []
    for _, group in groupby(letters, key=lambda letter: (letter.left, letter.right)):
        parts = sorted(group, key=lambda letter: letter.text != "ل")
        glyphs.append(parts[0]._replace(text="".join(part.text for part in parts)))
    return glyphs


def _with_marks(characters: list[Word]) -> list[Word]:
    """Joins each vowel mark to the nearest letter among those drawn about when it was."""
    letters = {at: each for at, each in enumerate(characters) if not unicodedata.combining(each.text)}
    for at, mark in enumerate(characters):
        near = [] if at in letters else [each for each in range(at - 3, at + 4) if each in letters]
        if near:
            base = min(near, key=lambda each: abs(characters[each].centre[0] - mark.centre[0]))
            text, left, right, bottom, height = letters[base]
            letters[base] = Word(text + mark.text, min(left, mark.left), max(right, mark.right), bottom, height)
    return list(letters.values())


def _matrix_of(drawn: Any) -> PdfMatrix:
    raw.FPDFPageObj_GetMatrix(drawn, matrix := raw.FS_MATRIX())
    return PdfMatrix.from_raw(matrix)


def _area(box: Bounds) -> float:
    return (box.right - box.left) * (box.top - box.bottom)


def _is_rule(box: Bounds) -> bool:
    thickness, length = sorted((box.right - box.left, box.top - box.bottom))
    return thickness <= _MAX_RULE_WIDTH and length >= _MIN_RULE_LENGTH


def _is_raised(box: Bounds, base: Bounds) -> bool:
    height = base.top - base.bottom
    return 0 < box.top - box.bottom < 0.85 * height and 0.25 * height < box.bottom - base.bottom < height
