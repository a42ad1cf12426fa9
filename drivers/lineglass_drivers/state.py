"""Where to keep what must outlast a restart and has no folder of its own."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_state_path


def state_path(kind: str, subject: Path, suffix: str) -> Path:
    """Away from `subject`, which may be read-only. Links are not followed, so it is the same while a share is down."""
    digest = hashlib.sha256(os.fsencode(os.path.normcase(os.path.normpath(subject.absolute())))).hexdigest()
    return user_state_path("lineglass", appauthor=False) / kind / f"{digest[:16]}{suffix}"
