import errno
import io
import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer
from pydantic import ValidationError

from lineglass_drivers.errors import InputError
from lineglass_drivers.frame import Frame, Unreadable
from lineglass_drivers.recording import mcap_file, rotation
from lineglass_drivers.recording.entries import (
    Cut,
    RecordedFrame,
    RecordedGap,
    RecordedRecipe,
    RecordedResult,
    RecordedTrigger,
)
from lineglass_drivers.recording.reader import is_recording, read_recording
from lineglass_drivers.recording.settings import RecordingSettings
from lineglass_drivers.recording.writer import RecordingWriter
from tests.drivers.cameras.support import picture

MODEL = bytes(range(256)) * 4
SHAPE = (80, 100)


def frame(number):
    return Frame(picture(number, SHAPE), f"camera#{number}", number / 10)


def record(target, numbers=range(3)):
    with RecordingWriter(target) as writer:
        writer.write_recipe('{"name": "ü"}', MODEL)
        for number in numbers:
            writer.write_frame(number, frame(number))
            writer.write_result(json.dumps({"frame": number}))
    return target


def sound_frames(path):
    """The numbers of the frames, each checked against what was written."""
    entries = [entry for entry in read_recording(path) if isinstance(entry, RecordedFrame)]
    assert all(np.array_equal(entry.frame.pixels, picture(entry.number, SHAPE)) for entry in entries)
    return [entry.number for entry in entries]


def standard_topics(path):
    with path.open("rb") as file:
        return [channel.topic for _, channel, _ in make_reader(file, validate_crcs=True).iter_messages()]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return record(tmp_path_factory.mktemp("sample") / "a.mcap")


@pytest.fixture
def disk(monkeypatch):
    """Files stop growing at `disk.size` bytes, in the middle of a write."""

    class File(io.FileIO):
        size = 10**9

        def write(self, data):
            if self.tell() >= File.size:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data[: File.size - self.tell()])

    monkeypatch.setattr(io, "FileIO", File)
    return File


def test_every_kind_of_entry_comes_back_in_order(tmp_path):
    path = tmp_path / "new folder" / "a.mcap"
    with RecordingWriter(path) as writer:
        writer.write_recipe("{ }", None)
        writer.write_trigger(7, 1.25)
        writer.write_frame(3, Unreadable("bad\udcff.png", "damaged"))
        writer.write_result('{"ü": 1}')
        writer.write_gap("frames", 2)
        writer.write_recipe("{}", MODEL)
        writer.flush()
    assert list(read_recording(path)) == [
        RecordedRecipe("{ }", None),
        RecordedTrigger(7, 1.25),
        RecordedFrame(3, "bad\udcff.png", Unreadable("bad\udcff.png", "damaged")),
        RecordedResult('{"ü": 1}'),
        RecordedGap("frames", 2),
        RecordedRecipe("{}", MODEL),
    ]


@given(
    pixels=arrays(st.sampled_from([np.uint8, np.uint16]), st.sampled_from([(1, 1), (5, 3), (3, 7, 3)])),
    taken_s=st.floats(0, 1e9),
    source=st.text(),
)
def test_frames_are_lossless(tmp_path_factory, pixels, taken_s, source):
    path = tmp_path_factory.mktemp("lossless") / "a.mcap"
    with RecordingWriter(path) as writer:
        writer.write_frame(2**40, Frame(pixels[::-1], source, taken_s, bit_depth=12, lost_before=2))
    [entry] = read_recording(path)
    back = entry.frame
    assert back.pixels.dtype == pixels.dtype
    assert np.array_equal(back.pixels, pixels[::-1])
    assert (entry.number, back.source, back.bit_depth, back.lost_before) == (2**40, source, 12, 2)
    assert back.taken_s == back.recorded_s == taken_s


def test_the_standard_reader_opens_it_by_its_index(sample):
    assert standard_topics(sample) == ["/recipe", *["/frame", "/pixels", "/result"] * 3]
    with sample.open("rb") as file:
        reader = make_reader(file)
        assert reader.get_summary().statistics.message_count == 10
        assert [attachment.data for attachment in reader.iter_attachments()] == [MODEL]


@pytest.mark.parametrize("compression", [CompressionType.ZSTD, CompressionType.LZ4])
def test_a_copy_compressed_by_another_tool_still_reads_and_shows_its_damage(sample, tmp_path, compression):
    with sample.open("rb") as file:
        reader, writer = make_reader(file), Writer(str(tmp_path / "copy"), compression=compression)
        writer.start()
        for channel in reader.get_summary().channels.values():
            writer.register_channel(channel.topic, channel.message_encoding, 0, channel.metadata)
        writer.add_attachment(0, 0, "model", "", MODEL)
        for _, channel, message in reader.iter_messages():
            writer.add_message(channel.id, message.log_time, message.data, message.publish_time)
        writer.finish()
    assert is_recording(tmp_path / "copy")
    assert sound_frames(tmp_path / "copy") == [0, 1, 2]
    assert list(read_recording(tmp_path / "copy", pixels=False)) == list(read_recording(sample, pixels=False))

    data = bytearray((tmp_path / "copy").read_bytes())
    name = compression.name.lower().encode()
    data[data.index(name) + len(name) + 8] ^= 1  # the first byte of what is compressed
    (tmp_path / "copy").write_bytes(data)
    assert isinstance(list(read_recording(tmp_path / "copy"))[-1], Cut)


def test_pixels_can_be_skipped(sample):
    entries = list(read_recording(sample, pixels=False))
    assert entries[3:5] == [RecordedFrame(1, "camera#1", None), RecordedResult('{"frame": 1}')]
    frames = [entry.frame for entry in read_recording(sample, pixels_from=2) if isinstance(entry, RecordedFrame)]
    assert frames[:2] == [None, None]
    assert np.array_equal(frames[2].pixels, picture(2, SHAPE))


@pytest.mark.parametrize("zeros", [0, 20_000], ids=["cut", "zero-filled"])
def test_a_file_cut_anywhere_reads_up_to_the_cut_and_says_so(sample, tmp_path, zeros):
    data, path = sample.read_bytes(), tmp_path / "cut.mcap"
    ends = [data.index(picture(number, SHAPE).tobytes()) + SHAPE[0] * SHAPE[1] for number in range(3)]
    for length in [*range(60), *range(60, len(data) - 40, 53), *ends]:
        path.write_bytes(data[:length] + bytes(zeros))
        assert sound_frames(path) == [number for number, end in enumerate(ends) if end <= length]
        for pixels in (True, False):
            assert isinstance(list(read_recording(path, pixels=pixels))[-1], Cut)


@given(share=st.floats(0.01, 0.999), flip=st.integers(1, 255))
def test_damage_never_yields_wrong_pixels_or_a_wrong_model(sample, tmp_path_factory, share, flip):
    data, path = bytearray(sample.read_bytes()), tmp_path_factory.mktemp("damage") / "a.mcap"
    data[int(share * len(data))] ^= flip
    path.write_bytes(data)
    entries = list(read_recording(path))
    assert sound_frames(path) == [0, 1, 2] or isinstance(entries[-1], Cut)
    assert all(entry.model == MODEL for entry in entries if isinstance(entry, RecordedRecipe))


def test_a_killed_writer_loses_nothing(tmp_path):
    script = f"""
import sys, pathlib, numpy
from lineglass_drivers.frame import Frame
from lineglass_drivers.recording.writer import RecordingWriter
writer = RecordingWriter(pathlib.Path(sys.argv[1]))
writer.write_frame(0, Frame(numpy.random.default_rng(0).integers(0, 256, {SHAPE}, numpy.uint8), "", 0))
writer.write_result("{{}}")
print(flush=True)
input()
"""
    path = tmp_path / "a.mcap"
    with subprocess.Popen([sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        child.kill()
    assert sound_frames(path) == [0]
    assert list(read_recording(path))[1:] == [RecordedResult("{}"), Cut(path, path.stat().st_size)]


@pytest.mark.parametrize("rotating", [False, True])
@pytest.mark.parametrize("size", [0, 500, 5_000, 14_000])
def test_a_full_disk_raises_and_writing_goes_on_later(tmp_path, disk, size, rotating):
    disk.size = size
    written = []
    with RecordingWriter(RecordingSettings(folder=tmp_path) if rotating else tmp_path / "a.mcap") as writer:
        with pytest.raises(OSError, match=r"No space left.*mcap"):
            writer.write_recipe("{}", MODEL)
            for number in range(3):
                writer.write_frame(number, frame(number))
                written.append(number)
        assert sound_frames(tmp_path) == written
        disk.size = 10**9
        writer.write_frame(9, frame(9))
    [path] = tmp_path.iterdir()
    assert sound_frames(path) == [*written, 9]
    assert next(read_recording(path)) == RecordedRecipe("{}", MODEL)
    assert standard_topics(path) == ["/recipe", *["/frame", "/pixels"] * (len(written) + 1)]


def test_a_file_whose_index_does_not_fit_is_ended_without(tmp_path, disk):
    with RecordingWriter(tmp_path / "a.mcap") as writer:
        writer.write_frame(0, frame(0))
        disk.size = (tmp_path / "a.mcap").stat().st_size + 60
    assert standard_topics(tmp_path / "a.mcap") == ["/frame", "/pixels"]


def test_an_existing_file_is_never_overwritten(sample):
    before = sample.read_bytes()
    with pytest.raises(InputError, match="exists already"):
        RecordingWriter(sample)
    assert sample.read_bytes() == before


def test_an_empty_recording_is_whole(tmp_path):
    RecordingWriter(tmp_path / "a.mcap").close()
    assert list(read_recording(tmp_path / "a.mcap")) == standard_topics(tmp_path / "a.mcap") == []


def test_rotation_keeps_the_newest_under_the_quota_and_each_file_stands_alone(tmp_path):
    settings = RecordingSettings(folder=tmp_path, file_mb=0.04, quota_mb=0.13)
    for run in range(8):
        record(settings, range(7 * run, 7 * run + 7))
        sizes = [path.stat().st_size for path in tmp_path.iterdir()]
        assert max(sizes) <= 40_000
        assert sum(sizes) <= 130_000
    numbers = sound_frames(tmp_path)
    assert len(numbers) >= 7
    assert numbers == list(range(numbers[0], 56))
    assert all(next(read_recording(path)).model == MODEL for path in tmp_path.iterdir())


def test_the_quota_deletes_only_rotated_recordings(tmp_path):
    record(tmp_path / "kept by name.mcap")
    (tmp_path / "lineglass-00000001-20200101T000000Z.mcap").write_bytes(b"not ours" * 20_000)
    (tmp_path / "notes.txt").write_text("notes")
    others = {path: path.read_bytes() for path in tmp_path.iterdir()}
    record(RecordingSettings(folder=tmp_path, file_mb=0.02, quota_mb=0.04), range(12))
    assert all(path.read_bytes() == data for path, data in others.items())
    assert len(list(tmp_path.iterdir())) == len(others) + 2


@pytest.mark.parametrize(("disk_bytes", "files_left"), [(150_000, 4), (0, 2)])
def test_rotation_leaves_room_on_a_disk_that_is_smaller_than_the_quota(tmp_path, monkeypatch, disk_bytes, files_left):
    def usage(_):
        used_bytes = sum(path.stat().st_size for path in tmp_path.iterdir())
        return SimpleNamespace(free=rotation.RESERVE_BYTES + disk_bytes - used_bytes)

    monkeypatch.setattr(rotation.shutil, "disk_usage", usage)
    record(RecordingSettings(folder=tmp_path, file_mb=0.04), range(30))
    numbers = sound_frames(tmp_path)
    assert numbers == list(range(numbers[0], 30))
    assert len(list(tmp_path.iterdir())) == files_left


def test_restarts_on_a_full_disk_do_not_cost_the_last_frames(tmp_path, monkeypatch):
    settings = RecordingSettings(folder=tmp_path, file_mb=0.04)
    record(settings, range(8))
    monkeypatch.setattr(rotation.shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    for _ in range(2):
        record(settings, [])
    numbers = sound_frames(tmp_path)
    assert 7 in numbers
    assert 0 not in numbers


def test_a_quota_must_hold_two_files(tmp_path):
    with pytest.raises(ValidationError, match="at least twice"):
        RecordingSettings(folder=tmp_path, file_mb=100, quota_mb=150)


def test_other_files_and_newer_formats_are_refused(tmp_path, monkeypatch):
    (tmp_path / "text.mcap").write_text("some text")
    foreign = Writer(str(tmp_path / "foreign.mcap"))
    foreign.start()
    foreign.add_message(foreign.register_channel("/frame", "json", 0), 0, b"{}", 0)
    foreign.finish()
    monkeypatch.setattr(mcap_file, "VERSION", "2")
    record(tmp_path / "newer.mcap")
    refusals = {"text": "not a recording", "foreign": "not a Lineglass", "newer": "format '2'", "absent": "No such"}
    for name, message in refusals.items():
        with pytest.raises(InputError, match=f"{name}.mcap: .*{message}"):
            list(read_recording(tmp_path / f"{name}.mcap"))
