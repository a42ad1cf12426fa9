"""Keep a history within its age and its quota, in steps so short that new results never wait for long."""

from datetime import datetime, timedelta

from lineglass.history.database import Database, microseconds
from lineglass.history.images import remove_image
from lineglass.history.settings import HistorySettings

STEP = 200


def used_bytes(database: Database) -> int:
    query = (
        "SELECT image_bytes + (page_count - freelist_count) * page_size"
        " FROM totals, pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    return int(database.execute(query).fetchone()[0])


def tidy(database: Database, settings: HistorySettings, now: datetime) -> bool:
    """Remove a little of what is too old or too much. Return whether anything went, so that more may be due."""
    for days, remove in ((settings.keep_images_days, _remove_images), (settings.keep_days, _remove_results)):
        if days and (ids := _older(database, now - timedelta(days), pictured=remove is _remove_images)):
            remove(database, ids)
            return True
    if (excess := used_bytes(database) - settings.quota_mb * 1e6) <= 0:
        return False
    # What a lab has filed under a specimen goes last, of images and of results alike.
    for unfiled in ("specimen IS NULL", "1"):
        query = f"SELECT id, bytes FROM images CROSS JOIN results ON id = result WHERE {unfiled} ORDER BY result"
        ids = []
        for result_id, size_bytes in database.execute(f"{query} LIMIT {STEP}").fetchall():
            if excess > 0:
                ids.append(result_id)
                excess -= size_bytes
        if ids:
            _remove_images(database, ids)
            return True
    for unfiled in ("+specimen IS NULL", "1"):
        query = f"SELECT id FROM results WHERE {unfiled} ORDER BY id LIMIT {STEP // 4}"
        if ids := [result_id for (result_id,) in database.execute(query)]:
            _remove_results(database, ids)
            return True
    return False


def _older(database: Database, time: datetime, *, pictured: bool) -> list[int]:
    """Ids follow time, so the search for images need not pass over the results that have lost theirs."""
    if pictured:
        oldest = "SELECT id, time FROM images CROSS JOIN results ON id = result WHERE specimen IS NULL ORDER BY result"
    else:
        oldest = "SELECT id, time FROM results INDEXED BY by_time WHERE specimen IS NULL ORDER BY time"
    rows = database.execute(f"SELECT id FROM ({oldest} LIMIT {STEP}) WHERE time < ?", (microseconds(time),))
    return [result_id for (result_id,) in rows]


def _remove_images(database: Database, ids: list[int]) -> None:
    """Files go first, which also frees a full disk for the commit."""
    chosen = f"FROM images WHERE result IN ({', '.join('?' * len(ids))})"
    for (file,) in database.execute(f"SELECT file {chosen}", ids).fetchall():
        remove_image(database.folder, file)
    database.execute(f"DELETE {chosen}", ids)


def _remove_results(database: Database, ids: list[int]) -> None:
    """The gaps of their time go with them."""
    _remove_images(database, ids)
    chosen = f"FROM results WHERE id IN ({', '.join('?' * len(ids))})"
    with database.transaction():
        database.execute(f"DELETE FROM gaps WHERE time <= (SELECT max(time) {chosen})", ids)
        database.execute(f"DELETE {chosen}", ids)
    database.executescript(f"PRAGMA incremental_vacuum({4 * STEP})")
