"""Fill the templates of pages that stand alone as one HTML file. They extend `templates/page.html`."""

import base64
from functools import cache
from importlib.metadata import version

import cv2
from jinja2 import Environment, PackageLoader, StrictUndefined

from lineglass_drivers.frame import Image


def render_page(template: str, **values: object) -> str:
    """Fill a file of `templates/`. Every value is escaped, unless it is `Markup` such as a chart."""
    return _environment().get_template(template).render(**values)


def picture_uri(image: Image, longest_side_px: int = 640) -> str:
    """An 8-bit image as a JPEG `data:` address for an `<img>`, reduced if it is larger."""
    height, width = image.shape[:2]
    if (reduction := longest_side_px / max(height, width)) < 1:
        size = max(1, round(width * reduction)), max(1, round(height * reduction))
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.tobytes()).decode()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("lineglass"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["version"] = version("lineglass")
    return environment
