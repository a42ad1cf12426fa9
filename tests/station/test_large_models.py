"""A large model is sent, parsed and hashed once, and not for each frame, part or poll."""

import os
import zipfile

import cv2
import numpy as np
import pytest
import safetensors.numpy
import zmq
from distributed import LocalCluster

from lineglass.defects.model import ARRAYS, HEADER
from lineglass.defects.simulated_model import simulated_model_path
from lineglass.recipe import LoadedRecipe, Recipe
from lineglass.station import wire
from lineglass.station.messages import Free, Ping, RecipeCard
from lineglass.station.worker_desk import WorkerDesk
from lineglass_drivers.scenes.fillets import render_fillet
from tests.console.rig import ServedStation
from tests.station.rig import HARDNESS, PATIENCE_S, at_python_start, lineglass, lines_of

SIZE = (480, 384)
STATION = f'workers = 1\n[camera]\nkind = "simulated"\nscene = "fillets"\nsize = {list(SIZE)}\ntrigger = "software"\n'
STATION += f"[timing]\ndeadline_ms = 60000\npairing_ms = 20000\n[defects]\n{HARDNESS}"
WATCH = """
import hashlib, pathlib, zipfile
from lineglass.recipe import LoadedRecipe

def noting(word, function, size):
    def noted(*arguments, **options):
        if size(*arguments) > 16_000_000:
            with pathlib.Path(__file__).with_name("uses").open("a") as file:
                print(word, file=file)
        return function(*arguments, **options)
    return noted

hashlib.sha256 = noting("hashed", hashlib.sha256, lambda data=b"": len(data))
zipfile.ZipFile.read = noting("parsed", zipfile.ZipFile.read, lambda archive, name: archive.getinfo(name).file_size)
LoadedRecipe.__getstate__ = noting("pickled", vars, lambda loaded: len(loaded.model))
"""


@pytest.fixture
def model(tmp_path):
    """Sound, and padded past 16 MB with an array that nothing uses."""
    path, padding = tmp_path / "large.model", {"padding": np.zeros(4_200_000, np.float32)}
    with zipfile.ZipFile(simulated_model_path()) as small, zipfile.ZipFile(path, "w") as large:
        large.writestr(HEADER, small.read(HEADER))
        large.writestr(ARRAYS, safetensors.numpy.save(safetensors.numpy.load(small.read(ARRAYS)) | padding))
    return path


@pytest.fixture
def png():
    return cv2.imencode(".png", render_fillet(1, defective=True, size=SIZE).image)[1].tobytes()


def test_a_station_and_its_page_work_on_without_touching_the_model_again(tmp_path, model, png):
    def work():
        assert station.trigger()["regions"] is not None
        assert station.get("/api/models/1")["kinds"]
        station.drop(png, load="HV2")
        return (tmp_path / "uses").read_text()

    options = "--model", model, "--record", tmp_path / "a.mcap"
    with ServedStation(tmp_path, STATION, *options, env=at_python_start(tmp_path, WATCH)) as station:
        station.ready()
        uses = [work() for _ in range(4)]
    assert {"hashed", "parsed"} <= set(uses[1].split())
    assert uses[1] == uses[-1]
    assert 1 < (tmp_path / "a.mcap").stat().st_size / model.stat().st_size < 2
    assert len(lines_of(lineglass("replay", tmp_path / "a.mcap", "--jobs", "1", "--json"))) == 4


@pytest.mark.parametrize("on_cluster", [False, True])
def test_a_batch_sends_the_model_once_and_not_with_each_task(tmp_path, model, png, on_cluster):
    (tmp_path / "a.png").write_bytes(png)
    with LocalCluster(n_workers=int(on_cluster), host="127.0.0.1", dashboard_address=None) as cluster:
        options = ("--cluster", cluster.scheduler_address) if on_cluster else ("--jobs", "2")
        env = os.environ | at_python_start(tmp_path, WATCH)
        done = lineglass("inspect", *[tmp_path / "a.png"] * 32, "--model", model, *options, "--json", env=env)
    assert len(lines_of(done)) == 32
    assert "Warning" not in done.stderr
    assert 1 <= (tmp_path / "uses").read_text().count("pickled") <= 2


def test_a_worker_that_keeps_asking_is_sent_the_model_once():
    loaded = LoadedRecipe(Recipe(defects={}), b"a model")
    desk = WorkerDesk({loaded.hash: loaded}, belt=None)
    with wire.make_socket(zmq.ROUTER) as socket, wire.make_socket(zmq.DEALER) as worker:
        worker.rcvtimeo = 1000 * PATIENCE_S
        desk.serve(socket, "secret")
        worker.connect(wire.bind_locally(socket))
        for secret in "secret", "secret", "secret", "answered by a ping":
            worker.send_multipart(wire.pack(secret, Free(recipe_hashes=[])))
            desk.receive(socket, loaded.hash)
        answers = [type(wire.unpack("secret", wire.receive(worker)).message) for _ in range(2)]
    assert answers == [RecipeCard, Ping]


def test_recording_files_that_the_model_would_fill_are_refused(tmp_path, model):
    (tmp_path / "station.toml").write_text(f'{STATION}[console]\n[recording]\nfolder = "kept"\nfile_mb = 10')
    done = lineglass("run", tmp_path / "station.toml", "--model", model)
    assert done.returncode == 1
    assert "recording.file_mb must be at least" in done.stderr
