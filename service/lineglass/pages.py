"""Fill the templates of pages that stand alone as one HTML file. They extend `templates/page.html`."""

import base64
from functools import cache
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from lineglass.overlay import jpeg_of
from lineglass_drivers.frame import Image


def render_page(template: str, **values: object) -> str:
    """Fill a file of `templates/`. Every value is escaped, unless it is `Markup` such as a chart."""
    return _environment().get_template(template).render(**values)


def picture_uri(image: Image, longest_side_px: int = 640) -> str:
    """An 8-bit image as a JPEG `data:` address for an `<img>`, reduced if it is larger."""
    return "data:image/jpeg;base64," + base64.b64encode(jpeg_of(image, longest_side_px, quality=85)).decode()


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
