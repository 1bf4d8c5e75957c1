import io

import pytest
from PIL import Image

from browsergate.content import is_binary_document, read
from browsergate.errors import FetchFailed, TooLarge
from tests.content.pages import URL


def picture(file_format, size=(40, 30), mode="RGB", **options):
    Image.new(mode, size).save(file := io.BytesIO(), file_format, **options)
    return file.getvalue()


@pytest.mark.parametrize("file_format", ["PNG", "JPEG", "GIF", "WEBP"])
def test_a_common_picture_is_passed_on_unchanged_whatever_its_label(file_format):
    found = read(body := picture(file_format), URL, "application/octet-stream")
    assert found.picture == (body, f"image/{file_format.lower()}")
    assert "40 × 30" in found.markdown and not found.notes and is_binary_document(body)


@pytest.mark.parametrize("file_format", ["BMP", "TIFF", "AVIF"])
def test_other_formats_become_png(file_format):
    found = read(picture(file_format), URL, "").picture
    assert Image.open(io.BytesIO(found.data)).format == "PNG" and found.media_type == "image/png"


def test_a_large_picture_is_scaled_down_and_says_so():
    found = read(picture("JPEG", (4_000, 100)), URL, "image/jpeg")
    assert Image.open(io.BytesIO(found.picture.data)).size == (2_000, 50)
    assert "scaled down" in found.notes[0]


def test_an_animation_says_that_only_its_first_frame_is_shown():
    body = picture("GIF", save_all=True, append_images=[Image.new("RGB", (40, 30), "red")])
    assert "only the first" in read(body, URL, "image/gif").notes[0]


def test_a_pixel_bomb_and_a_cut_file_are_refused():
    with pytest.raises(TooLarge):
        read(picture("PNG", (9_000, 9_000), "1"), URL, "image/png")
    with pytest.raises(FetchFailed, match="damaged"):
        read(picture("PNG", (400, 300))[:80], URL, "image/png")
