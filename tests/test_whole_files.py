import errno
import os

import pytest

from lineglass.whole_files import write_whole


def test_a_file_is_replaced_and_no_draft_stays(tmp_path):
    path = tmp_path / ("long" * 63)
    for content in (b"old", b"new"):
        write_whole(path, content)
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"new")]


def test_a_full_disk_leaves_the_old_file_and_is_reported_under_its_name(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "model").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space") as raised:
        write_whole(path, b"new")
    assert raised.value.filename == str(path)
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]
