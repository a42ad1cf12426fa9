"""A real station with its console, a plain HTTP client, and images to drop."""

import shutil

import cv2
import httpx

from lineglass.hardness.loads import parse_load
from lineglass_drivers.scenes.indentations import render_indentations
from tests.ports import free_port
from tests.station.rig import PATIENCE_S, RunningStation, simulated_station

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
SECOND_RECIPE = '[recipes.2]\nname = "soft"\nhardness = { um_per_px = 0.2, load = "HV1", max_hv = 100 }\n'
TRIGGERED = simulated_station('trigger = "software"', SECOND_RECIPE, top="workers = 1")


class ServedStation(RunningStation):
    def __init__(self, folder, station, *options, history=True, port=None, env=None):
        self.port, self.data = port or free_port(), folder / "data"
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE_S, trust_env=False)
        options = (*options, "--console", f"127.0.0.1:{self.port}", *(("--data", self.data) if history else ()))
        super().__init__(folder, station, *options, env=env)

    def __exit__(self, *_):
        self.http.close()
        super().__exit__()

    def ready(self):
        super().ready()
        self.until(lambda: self.http.get("/healthz").is_success)
        return self

    def call(self, method, path, **options):
        response = self.http.request(method, path, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def get(self, path, **params):
        return self.call("GET", path, params=params)

    def trigger(self):
        seen = len(self.results)
        self.call("POST", "/api/trigger")
        return self.until(lambda: self.results[seen:])[0]

    def drop(self, content, name="a.png", **params):
        return self.call("POST", "/api/images", content=content, params={"name": name, **params})["result"]


def indentation_png(hv):
    """At 0.2 µm a pixel and HV 1."""
    scene = render_indentations(1, size=(560, 560), diagonal_px=parse_load("HV1").diagonal_um(hv) / 0.2)
    return cv2.imencode(".png", scene.image)[1].tobytes()
