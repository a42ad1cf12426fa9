"""The `run` command: what it refuses, and how it treats its output."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.station.rig import HARDNESS, LINEGLASS, PATIENCE_S, Plc, lineglass, simulated_station

ANY_PORT = "--publish", "tcp://127.0.0.1:*"
WATCHED = f'[camera]\nkind = "folder"\npath = "."\n{HARDNESS}'


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (simulated_station(), ["--publish", "tcp://127.0.0.1:70000"], "expected an endpoint"),
        (simulated_station(tables='[publisher]\nendpoint = "tcp://127.0.0.1:x"'), [], "line 13: publisher.endpoint"),
        (simulated_station(), ["--paced"], "--paced is for"),
        (simulated_station(), ["--model", "a.model"], "--model is for"),
        (simulated_station(), ["--triggered"], "nothing could trigger"),
        (simulated_station(), [*ANY_PORT, "--record", "\udce9.mcap"], "not valid UTF-8"),
        (WATCHED, ["--triggered"], "not for a watched folder"),
        ("a = " + "[" * 5000, [], "nested too deeply"),
    ],
    ids=range(8),
)
def test_what_cannot_work_is_refused_in_plain_words(tmp_path, text, options, words):
    (tmp_path / "station.toml").write_text(text)
    done = lineglass("run", "station.toml", *options, cwd=tmp_path)
    assert done.returncode == 1
    assert words in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="fills a pipe through /proc")
def test_output_that_nobody_reads_holds_up_neither_verdicts_nor_ctrl_c(tmp_path):
    text = simulated_station('trigger = "software"\nbad_share = 1', top="alarm_after_rejects = 1")
    (tmp_path / "station.toml").write_text(text + "[timing]\ndeadline_ms = 20000\npairing_ms = 5000")
    plc, buffered = Plc(), {**os.environ, "PYTHONUNBUFFERED": ""}
    command = [*LINEGLASS, "run", tmp_path / "station.toml", *ANY_PORT, *plc.options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=buffered) as process:
        try:
            plc.arm()
            pipe = os.open(f"/proc/{process.pid}/fd/1", os.O_WRONLY | os.O_NONBLOCK)
            with suppress(BlockingIOError):
                while True:
                    os.write(pipe, b" ")
            os.close(pipe)
            assert {plc.inspect(part_id).reason for part_id in range(1, 30)} == {2}
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE_S) == 0
        finally:
            process.kill()
            plc.close()
