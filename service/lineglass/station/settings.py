"""The tables of a station file."""

import os
import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from lineglass.console.settings import ConsoleSettings
from lineglass.defects.recipe import DefectRecipe
from lineglass.defects.tracking import BeltSettings
from lineglass.hardness.recipe import HardnessRecipe
from lineglass.history.settings import HistorySettings
from lineglass.recipe import Recipe, require_inspector
from lineglass_drivers.cameras.base import TriggerMode
from lineglass_drivers.cameras.settings import CameraSettings
from lineglass_drivers.plc.settings import PlcSettings
from lineglass_drivers.recording.settings import RecordingSettings
from lineglass_drivers.settings import Settings, SettingsPath

NO_RECIPE, FIRST_RECIPE = 0, 1
MAX_WORKERS = 64
MAX_PORT = 65535
DELIVERY_MS = 15


class Timing(Settings):
    deadline_ms: float = Field(1000, ge=1, le=600_000)
    """From a part's trigger, or its frame, to its verdict. A part still undecided then is rejected."""
    pairing_ms: float = Field(200, gt=0, le=600_000)
    """How far apart in time a trigger and its frame may be."""
    camera_silence_ms: float = Field(1500, ge=100)
    """A free-running camera that sends nothing for this long is a fault, and is opened again."""

    def expiry_s(self, since_s: float) -> float:
        """When to give a part up, so that its reject is out by the deadline."""
        return since_s + (self.deadline_ms - min(DELIVERY_MS, self.deadline_ms / 10)) / 1000


def _checked_endpoint(endpoint: str) -> str:
    """ZeroMQ would bind a port past 65535 as another one."""
    found = re.fullmatch(r"tcp://[\w.:%*\[\]-]+:(?:\*|([0-9]{1,5}))|ipc://.+", endpoint)
    if not found or int(found[1] or 0) > MAX_PORT or not endpoint.isprintable():
        raise ValueError(f"expected an endpoint such as tcp://127.0.0.1:5560, not {endpoint!r}")
    return endpoint


Endpoint = Annotated[str, AfterValidator(_checked_endpoint)]


class Publisher(Settings):
    endpoint: Endpoint = "tcp://127.0.0.1:5556"
    """Where the ZeroMQ PUB socket binds."""


class Remote(Settings):
    endpoint: Endpoint
    """Where workers on other hosts connect, such as "tcp://0.0.0.0:5600"."""
    keys: SettingsPath
    """The station folder that `lineglass keys` wrote."""


class Station(Settings):
    name: str = "station"
    workers: int = Field(2, ge=0, le=MAX_WORKERS)
    alarm_after_rejects: int = Field(10, ge=1)
    """This many rejects in a row raise the alarm, until the next accept."""
    camera: CameraSettings
    hardness: HardnessRecipe | None = None
    defects: DefectRecipe | None = None
    recipes: dict[Annotated[int, Field(gt=FIRST_RECIPE, le=65535)], Recipe] = Field(default_factory=dict)
    """Further recipes by the number that selects them. `hardness` and `defects` make up recipe 1."""
    belt: BeltSettings | None = None
    """Track parts across frames. Without it, a frame is a part."""
    timing: Timing = Timing()
    publisher: Publisher = Publisher()
    remote: Remote | None = None
    plc: PlcSettings | None = None
    history: HistorySettings | None = None
    console: ConsoleSettings | None = None
    recording: RecordingSettings | None = None

    @property
    def all_recipes(self) -> dict[int, Recipe]:
        return {FIRST_RECIPE: Recipe(name=self.name, hardness=self.hardness, defects=self.defects), **self.recipes}

    @property
    def trigger(self) -> TriggerMode:
        return self.camera.trigger

    @property
    def pairs_by_time(self) -> bool:
        """Whether a wire triggers the camera while the PLC names the parts, so that only time ties the two."""
        return self.trigger == "hardware" and self.plc is not None

    @property
    def takes_triggers(self) -> bool:
        """Whether a trigger can have a frame of its own. A file that turns up just after one was saved before it."""
        return self.belt is None and self.trigger != "hardware" and self.camera.origin != "folder"

    @property
    def frames_are_parts(self) -> bool:
        return self.belt is None and not self.pairs_by_time

    @property
    def replays_freely(self) -> bool:
        """Whether files set their own pace, so that they can wait for anything and be played again."""
        return self.camera.origin == "replay" and self.trigger == "free"

    @model_validator(mode="after")
    def _tables_agree(self) -> Self:
        require_inspector(self.hardness, self.defects)
        for number, recipe in self.all_recipes.items():
            if self.plc and recipe.hardness and not recipe.hardness.has_limits:
                raise ValueError(f"a station with a PLC link needs hardness limits, and recipe {number} has none")
            if self.belt and (recipe.hardness or not recipe.defects):
                raise ValueError(f"[belt] works with the defect inspector alone, unlike recipe {number}")
        if not self.workers and self.remote is None:
            raise ValueError("with workers = 0, a [remote] table must let workers join from other hosts")
        if self.belt and self.trigger != "free":
            raise ValueError("[belt] needs a free-running camera; with a trigger, a frame is a part")
        if self.belt and self.camera.origin == "folder":
            raise ValueError("[belt] needs to know when each frame was taken, which a watched folder cannot tell")
        if self.pairs_by_time and 3 * self.timing.pairing_ms > self.timing.deadline_ms:
            raise ValueError("with a hardware trigger, timing.deadline_ms must be at least three times pairing_ms")
        return self

    @model_validator(mode="after")
    def _watches_none_of_its_own_images(self) -> Self:
        written = [self.history.folder] if self.history else []
        written += self.console.teaching_folders.values() if self.console else []
        for folder in written:
            if self.camera.kind == "folder" and _absolute(folder).is_relative_to(_absolute(self.camera.path)):
                raise ValueError(
                    f"{folder} lies in the watched folder, where the images that the station stores would be "
                    "taken for new parts; name a folder outside it"
                )
        return self


def _absolute(path: Path) -> Path:
    """Without asking the disk: every process checks its station as it starts, and a share may be down."""
    return Path(os.path.abspath(path))  # noqa: PTH100
