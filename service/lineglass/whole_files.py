"""Write a file so that its path holds the old content or all of the new at every moment."""

import os
import secrets
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """An `OSError` names `path`. The draft's name starts with a dot, so no search for images or labels finds it."""
    draft = path.with_name(f".lineglass-{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        if draft.is_file():
            draft.unlink()
