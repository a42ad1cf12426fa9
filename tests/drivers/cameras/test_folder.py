import os
import sqlite3
from pathlib import Path

import numpy as np
import pytest

from lineglass_drivers.cameras.base import CameraError
from lineglass_drivers.cameras.factory import make_camera
from lineglass_drivers.cameras.folder import scanning
from lineglass_drivers.cameras.folder.ledger import Ledger, default_ledger_path
from lineglass_drivers.cameras.settings import FolderSettings
from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Unreadable
from tests.drivers.cameras.support import encoded, picture, save_pictures, take


@pytest.fixture
def folder(tmp_path):
    return save_pictures(tmp_path / "tester", 0)


def watch(folder, **settings):
    defaults = {"ledger": folder.parent / "ledger.sqlite", "quiet_s": 0.02, "give_up_s": 300}
    return make_camera(FolderSettings(path=folder, **defaults | settings))


def save(path, seed, at_s):
    """Whole and dated from the first moment that it is seen."""
    draft = path.with_name(".draft")
    draft.write_bytes(encoded(seed, path.suffix))
    os.utime(draft, (at_s, at_s))
    draft.replace(path)


def name_of(frame):
    return Path(frame.source).name


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp"])
def test_a_half_written_file_waits_and_holds_up_no_other(folder, suffix):
    data = encoded(0, suffix)
    with watch(folder) as camera, (folder / f"slow{suffix}").open("wb", buffering=0) as file:
        file.write(data[: len(data) * 3 // 4])
        (folder / "quick.png").write_bytes(encoded(1))
        assert name_of(take(camera)) == "quick.png"
        assert camera.grab(0.2) is None
        file.write(data[len(data) * 3 // 4 :])
        assert take(camera).pixels.shape == picture(0).shape
        assert camera.grab(0.2) is None


def test_a_file_that_never_decodes_is_reported_and_comes_again_when_mended(folder):
    (folder / "a.png").write_bytes(b"")
    with watch(folder, give_up_s=0.1) as camera:
        frame = take(camera)
        assert isinstance(frame, Unreadable)
        assert "a.png" in frame.error
        save(folder / "a.png", 0, 1e9)
        assert np.array_equal(take(camera).pixels, picture(0))


def test_only_unsettled_and_new_files_come_after_a_restart(folder):
    save_pictures(folder, 3)
    with watch(folder) as camera:
        frames = [take(camera) for _ in range(3)]
        camera.settle(frames[0].source)
        camera.settle("never delivered")
    camera.settle(frames[2].source)
    camera.close()
    (folder / "later.png").write_bytes(encoded(9))
    with watch(folder) as camera:
        assert [name_of(take(camera)) for _ in range(2)] == ["001.png", "later.png"]
        assert camera.grab(0.2) is None
    assert len(list(folder.iterdir())) == 4


def test_a_file_saved_again_is_new_and_settling_the_old_one_does_not_settle_it(folder):
    save(folder / "last.bmp", 0, 1e9)
    with watch(folder) as camera:
        first = take(camera)
        save(folder / "last.bmp", 1, 1e9 - 3600)
        assert np.array_equal(take(camera).pixels, picture(1))
        camera.settle(first.source)
    with watch(folder) as camera:
        assert np.array_equal(take(camera).pixels, picture(1))


def test_files_come_oldest_first_from_any_depth_and_clutter_is_left_out(folder):
    for subfolder in ("Härte #1", "$RECYCLE.BIN", ".cache"):
        (folder / subfolder).mkdir()
        save(folder / subfolder / "z.PNG", 0, 1e9)
    save(folder / "a.png", 1, 1e9 + 1)
    for name in ("._a.png", "a.png.tmp", "Thumbs.db"):
        (folder / name).write_bytes(encoded(2))
    with watch(folder, quiet_s=0.3) as camera:
        assert [take(camera).source for _ in range(2)] == [str(folder / "Härte #1/z.PNG"), str(folder / "a.png")]
        assert camera.grab(0.2) is None


def test_existing_files_are_skipped_only_the_first_time(folder):
    save_pictures(folder, 2)
    with watch(folder, existing="skip") as camera:
        assert camera.grab(0.2) is None
    (folder / "while-stopped.png").write_bytes(encoded(5))
    with watch(folder, existing="skip") as camera:
        assert name_of(take(camera)) == "while-stopped.png"


def test_a_share_that_drops_out_is_a_fault_and_nothing_comes_twice(folder):
    save_pictures(folder, 1)
    camera = watch(folder)
    with camera:
        take(camera)
        away = folder.rename(folder.with_name("away"))
        with pytest.raises(CameraError, match="cannot be read"):
            take(camera)
    with pytest.raises(CameraError):
        camera.open()
    (away / "new.png").write_bytes(encoded(1))
    away.rename(folder)
    with camera:
        assert name_of(take(camera)) == "new.png"


def test_what_could_not_be_settled_on_a_full_disk_is_settled_later(folder, monkeypatch, caplog):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    save_pictures(folder, 1)
    with watch(folder) as camera, monkeypatch.context() as patch:
        patch.setattr(Ledger, "record", full)
        camera.settle(take(camera).source)
    assert "disk is full" in caplog.text
    with watch(folder) as camera:
        assert camera.grab(0.3) is None


def test_another_file_is_never_taken_for_a_ledger(folder):
    ledger = folder.parent / "ledger.sqlite"
    ledger.write_text("someone's notes, which are long enough to be no database")
    with pytest.raises(InputError, match="ledger"):
        watch(folder).open()
    assert ledger.read_text().startswith("someone")


def test_each_folder_has_its_own_default_ledger_outside_it(folder):
    assert default_ledger_path(folder) == default_ledger_path(folder / "a" / "..") != default_ledger_path(folder / "a")
    assert not default_ledger_path(folder).is_relative_to(folder)


def test_between_full_scans_only_new_names_are_looked_at(folder, monkeypatch):
    save_pictures(folder, 20)
    monkeypatch.setattr(scanning, "CPU_SHARE", 1e-12)
    scanner = scanning.Scanner(folder)
    known = scanner.changes({})
    save(folder / "000.png", 7, 1e9)
    save(folder / "new.png", 8, 1e9)
    assert list(scanner.changes(known)) == ["new.png"]
    assert scanner.changes(known) == {}
