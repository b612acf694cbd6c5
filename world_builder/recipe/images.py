"""Opening a user's image."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from radiation_core.errors import InputError, Place

MAX_PIXELS = 50_000_000


@contextlib.contextmanager
def open_image(path: Path, formats: list[str] | None = None) -> Iterator[Image.Image]:
    """Yield an image that is not too large. A failure to decode it is an `InputError`."""
    place = Place(str(path))
    too_large = InputError(place, f"the image has more pixels than the limit of {MAX_PIXELS:,}")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about sizes, which are checked here, and EXIF
            with Image.open(path, formats=formats) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise too_large
                yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except Image.UnidentifiedImageError:
        raise InputError(place, "this is not an image that can be read. Save it as PNG.") from None
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(place, f"cannot read the image: {cause}") from None
