import io

import pytest
from PIL import Image

from haggler import InvalidInput
from indexer.photos import decode_photo


def saved(image, format, **options):
    data = io.BytesIO()
    image.save(data, format, **options)
    return data.getvalue()


@pytest.mark.parametrize(
    ("mode", "colour", "format", "seen"),
    [
        ("RGB", (200, 0, 0), "WEBP", (200, 0, 0)),
        ("L", 100, "JPEG", (100, 100, 100)),
        ("CMYK", (0, 255, 255, 0), "JPEG", (255, 0, 0)),
        ("RGBA", (0, 0, 0, 0), "PNG", (255, 255, 255)),
        ("LA", (0, 0), "PNG", (255, 255, 255)),
        ("I;16", 25600, "PNG", (100, 100, 100)),
    ],
)
def test_every_mode_becomes_rgb_on_white(mode, colour, format, seen):
    image = decode_photo(saved(Image.new(mode, (40, 30), colour), format), 112)
    assert image.getpixel((5, 5)) == pytest.approx(seen, abs=4)


def test_a_twelve_megapixel_photo_is_turned_upright_and_shrunk():
    exif = Image.Exif()
    exif[0x0112] = 6
    image = decode_photo(saved(Image.new("RGB", (4000, 3000)), "JPEG", exif=exif), 112)
    assert 112 <= image.width < image.height < 1000


@pytest.mark.parametrize(
    "spoil", [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: b"<html>"]
)
def test_a_corrupt_photo_is_refused(spoil, photo_of):
    with pytest.raises(InvalidInput, match="corrupt"):
        decode_photo(spoil(photo_of("red", size=(400, 400))), 112)


def test_too_many_pixels_are_refused():
    with pytest.raises(InvalidInput, match="64 megapixels"):
        decode_photo(saved(Image.new("1", (9000, 9000)), "PNG"), 112)
