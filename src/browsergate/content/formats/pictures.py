"""Images, checked and brought to a format and size that a model accepts."""

import io

from PIL import Image, ImageOps

from browsergate.content.page import Page, Picture
from browsergate.errors import FetchFailed, TooLarge

_ACCEPTED = ("PNG", "JPEG", "GIF", "WEBP")
_READABLE = (*_ACCEPTED, "AVIF", "BMP", "TIFF", "ICO")
_MAX_PIXELS = 80_000_000
# Models refuse larger images, or scale them down themselves.
_MAX_SIDE = 2_000
_MAX_BYTES = 3_500_000


def read_picture(body: bytes, url: str) -> Page:
    try:
        with Image.open(io.BytesIO(body), formats=_READABLE) as image:
            width, height = image.size
            if width * height > _MAX_PIXELS:
                raise Image.DecompressionBombError
            description = f"{image.format} image, {width} × {height} pixels."
            picture, notes = _fitted(image, body)
    except Image.DecompressionBombError:
        raise TooLarge(f"the image has over {_MAX_PIXELS:,} pixels. Look for a smaller copy of it") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise FetchFailed("the image is damaged or cut short. Look for another copy of it") from error
    return Page(url, "", description, picture=picture, notes=tuple(notes))


def _fitted(image: Image.Image, body: bytes) -> tuple[Picture, list[str]]:
    has_frames = getattr(image, "is_animated", False)
    notes = ["The image has several frames or pages, and only the first is shown."] if has_frames else []
    too_wide = max(image.size) > _MAX_SIDE
    if image.format in _ACCEPTED and not (has_frames or too_wide or len(body) > _MAX_BYTES):
        image.load()
        return Picture(body, Image.MIME[image.format]), notes
    is_photo = image.format in ("JPEG", "MPO")
    image = ImageOps.exif_transpose(image).convert("RGBA")
    image.thumbnail((_MAX_SIDE, _MAX_SIDE))
    if too_wide:
        notes.append(f"The image was scaled down to {image.width} × {image.height} pixels.")
    flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    if not is_photo and len(png := _encoded(flat, "PNG")) <= _MAX_BYTES:
        return Picture(png, "image/png"), notes
    return Picture(_encoded(flat, "JPEG"), "image/jpeg"), notes


def _encoded(image: Image.Image, file_format: str) -> bytes:
    image.save(file := io.BytesIO(), file_format)
    return file.getvalue()
