"""Encoded photos to upright RGB pixels, within the stated limits."""

import io
import warnings

import numpy as np
from PIL import Image, ImageOps

from haggler import limits
from haggler.errors import InvalidInput

_FORMATS = ("JPEG", "PNG", "WEBP")
_THUMBNAIL_SIDE = 192

warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # the limit below is the lower one


def decode_photo(data: bytes, side: int) -> Image.Image:
    """The photo, upright and on white. It may be shrunk, but not below `side` pixels."""
    side = max(side, _THUMBNAIL_SIDE)
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > limits.PHOTO_PIXELS:
            raise Image.DecompressionBombError
        image.draft("RGB", (side, side))  # a JPEG decodes several times faster at a fraction of its size
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "I;16":
            image = image.point(lambda level: level / 256)  # `convert` would clip it to white
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return image.convert("RGB").reduce(max(1, min(image.size) // (2 * side)))
    except Image.DecompressionBombError:
        raise InvalidInput(
            f"a photo is over the limit of {limits.PHOTO_PIXELS // 10**6} megapixels"
        ) from None
    except (OSError, SyntaxError, ValueError):
        raise InvalidInput("a photo is corrupt, or is not a JPEG, PNG or WebP image") from None


def pixels(image: Image.Image, side: int) -> np.ndarray:
    """[side, side, 3] bytes. The photo is squeezed, not cropped, so that a long item stays whole."""
    return np.asarray(image.resize((side, side), Image.Resampling.BICUBIC))


def thumbnail(image: Image.Image) -> bytes:
    small = io.BytesIO()
    ImageOps.contain(image, (_THUMBNAIL_SIDE, _THUMBNAIL_SIDE)).save(small, "JPEG", quality=70)
    return small.getvalue()
