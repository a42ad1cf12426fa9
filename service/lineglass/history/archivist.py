"""Write a run's results and images from two threads of their own, so that the caller never waits for the disk."""

import logging
import queue
import threading
from collections import deque
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lineglass.history import writing
from lineglass.history.database import WRITE_ERRORS, Database, cause_of, open_history
from lineglass.history.images import encode_png, read_source, remove_image, write_image
from lineglass.history.records import ImageFile
from lineglass.history.retention import tidy
from lineglass.history.settings import HistorySettings
from lineglass.recipe import LoadedRecipe
from lineglass.station.result import Result
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Image
from lineglass_drivers.images import is_image_name

BACKLOG_ENTRIES = 10_000  # held while the disk fails or stalls; later ones become a gap
BACKLOG_PIXEL_BYTES = 256_000_000
HURRY_IMAGES = 4  # with more than this waiting, images are not compressed
BATCH_ENTRIES = 1000
COMMIT_S = 0.1
GONE = "the camera no longer had the frame"
UNHEARD = "the history was not running, or could not keep up"


class Evidence(NamedTuple):
    serial: int
    image: ImageFile | str
    """The file, or why there is none."""


class Archivist:
    """`restarted` says that an earlier archivist of this run died, with whatever it had not yet written.

    `image_files` is where the camera reads its images, if it does. Files come faster than evidence can be written,
    and need not wait in memory: they are read again.
    """

    def __init__(
        self,
        settings: HistorySettings,
        station: str,
        run: str,
        *,
        restarted: bool = False,
        image_files: Path | None = None,
    ) -> None:
        self._settings, self._station, self._run, self._restarted = settings, station, run, restarted
        self._entries: deque[Result | Evidence | LoadedRecipe] = deque()
        self._pictures: queue.Queue[tuple[Result, Image | None] | None] = queue.Queue()
        self._queued_bytes = self._written_bytes = 0
        self._image_files = image_files
        self._last_serial = 0
        self._gap_cause = UNHEARD
        self._closing = threading.Event()
        self._database: Database | None = None
        self._result_trouble = self._image_trouble = ""
        self.counts = {"stored": 0, "missing_results": 0, "missing_images": 0}
        try:
            self._open()
        except WRITE_ERRORS as error:
            self._fail(error)
        self._writer = threading.Thread(target=self._write_entries, daemon=True)
        self._encoder = threading.Thread(target=self._write_images, daemon=True)
        self._writer.start()
        self._encoder.start()

    @property
    def trouble(self) -> str:
        return self._result_trouble or self._image_trouble

    @property
    def alive(self) -> bool:
        return self._writer.is_alive() and self._encoder.is_alive()

    @property
    def waiting(self) -> int:
        return len(self._entries)

    @property
    def crowded(self) -> bool:
        """Whether further images may soon find no room."""
        return self._queued_bytes - self._written_bytes > BACKLOG_PIXEL_BYTES / 4

    def add_recipe(self, loaded: LoadedRecipe) -> None:
        """A reading that is corrected later is judged by the limits of its own day."""
        self._entries.append(loaded)

    def add_result(self, result: Result) -> None:
        self._last_serial = result.serial
        if len(self._entries) < BACKLOG_ENTRIES:
            self._entries.append(result)
        elif self._result_trouble:
            self._gap_cause = self._result_trouble

    def add_image(self, result: Result, pixels: Image | None) -> None:
        """None stands for a frame that the camera no longer had."""
        if pixels is not None and self._queued_bytes - self._written_bytes < BACKLOG_PIXEL_BYTES:
            self._queued_bytes += pixels.nbytes
            self._pictures.put((result, pixels))
        elif self._is_file(result) and self._pictures.qsize() < BACKLOG_ENTRIES:
            self._pictures.put((result, None))
        else:
            self.miss_image(result, GONE if pixels is None else "the disk could not keep up")

    def miss_image(self, result: Result, cause: str) -> None:
        self.counts["missing_images"] += 1
        if len(self._entries) < BACKLOG_ENTRIES:
            self._entries.append(Evidence(result.serial, cause))

    def close(self, patience_s: float) -> None:
        """Images that are still unwritten when patience runs out become a gap."""
        self._pictures.put(None)
        self._encoder.join(patience_s)
        with self._pictures.mutex:
            unwritten = list(filter(None, self._pictures.queue))
            self._pictures.queue.clear()
        for result, _ in unwritten:
            self.miss_image(result, "the station stopped")
        self._closing.set()
        self._writer.join()

    def _open(self) -> Database:
        database = open_history(self._settings.folder, create=True)
        try:
            with database.transaction():
                writing.begin_run(database, self._station, self._run)
        except WRITE_ERRORS:
            database.close()
            raise
        self._database = database
        return database

    def _is_file(self, result: Result) -> bool:
        inside = self._image_files is not None and Path(result.source).is_relative_to(self._image_files)
        return inside and is_image_name(Path(result.source).name)

    def _fail(self, error: Exception) -> None:
        self._result_trouble = f"cannot store results: {cause_of(error)}"

    def _write_entries(self) -> None:
        closing = busy = False
        while not closing:
            closing = self._closing.wait(0 if busy else COMMIT_S)
            try:
                database = self._database or self._open()
                while self._entries:
                    self._commit(database)
                self._result_trouble = ""
                if closing:
                    self._end(database)
                else:
                    busy = tidy(database, self._settings, datetime.now(UTC))
            except (*WRITE_ERRORS, InputError) as error:
                self._fail(error)
                busy = False
        if self._entries:
            logging.getLogger(__name__).error("%s; the end of this run is not in the history", self._result_trouble)

    def _commit(self, database: Database) -> None:
        """Entries leave the backlog only once they are on the disk."""
        batch, missing = list(islice(self._entries.copy(), BATCH_ENTRIES)), 0
        with database.transaction():
            for entry in batch:
                match entry:
                    case Evidence(serial, str() as cause):
                        writing.add_missing_image(database, self._run, serial, cause)
                    case Evidence(serial, ImageFile() as image):
                        if not writing.add_image(database, self._run, serial, image):
                            remove_image(database.folder, image.file)
                    case LoadedRecipe():
                        writing.add_recipe(database, entry)
                    case Result():
                        missing += writing.add_published(database, entry, self._gap_cause)
        for _ in batch:
            self._entries.popleft()
        self.counts["stored"] += sum(isinstance(entry, Result) for entry in batch)
        self.counts["missing_results"] += missing
        if missing:
            self._gap_cause = UNHEARD

    def _end(self, database: Database) -> None:
        if self._last_serial or not self._restarted:  # otherwise, what its predecessor lost is unknown
            with database.transaction():
                writing.end_run(database, self._run, self._last_serial, self._gap_cause)
        database.close()

    def _write_images(self) -> None:
        while picture := self._pictures.get():
            result, pixels = picture
            try:
                png = encode_png(
                    read_source(result) if pixels is None else pixels, hurry=self._pictures.qsize() > HURRY_IMAGES
                )
                self._entries.append(Evidence(result.serial, write_image(self._settings.folder, result, png)))
                self._image_trouble = ""
            except OSError as error:
                self._image_trouble = f"cannot store images: {cause_of(error)}"
                self.miss_image(result, cause_of(error))
            except InputError:
                self.miss_image(result, "its file has since been changed or removed")
            self._written_bytes += 0 if pixels is None else pixels.nbytes
