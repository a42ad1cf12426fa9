from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    endpoint: Annotated[str, Argument(help="The station's [remote] endpoint, such as tcp://192.168.0.20:5600.")],
    keys: Annotated[Path, Option(metavar="FOLDER", help="The worker folder that `lineglass keys` wrote.")],
) -> None:
    """Inspect frames for a station on another host, on one core, until Ctrl-C. The station sends its recipe."""
    from lineglass.station.remote import work_for
    from lineglass.station.settings import Remote
    from lineglass.validation import validated

    with suppress(KeyboardInterrupt):
        work_for(validated(Remote, {"endpoint": endpoint, "keys": keys}))
