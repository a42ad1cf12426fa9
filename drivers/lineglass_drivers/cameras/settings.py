"""The `[camera]` table of a station file."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from lineglass_drivers.cameras.base import Origin, TriggerMode
from lineglass_drivers.settings import Settings, SettingsPath

NodeValue = bool | int | float | str

FRAME_TRIGGERS = ("FrameStart", "ExposureStart")
"""What makers call the trigger that takes one frame, the usual name first."""

FrameRate = Annotated[float, Field(ge=0.001, le=10_000)]
SceneSide = Annotated[int, Field(ge=64, le=8192)]


class GenicamSettings(Settings):
    """A GenICam camera, reached through its maker's GenTL producer."""

    origin: ClassVar[Origin] = "camera"
    waits: ClassVar[bool] = False

    kind: Literal["genicam"] = "genicam"
    cti: SettingsPath | None = None
    """The producer's .cti file, or its folder. By default, every producer on GENICAM_GENTL64_PATH."""
    serial: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    """The camera's serial number, as `lineglass cameras` shows it. Needed if there is more than one."""
    trigger: TriggerMode = "free"
    """What takes a frame: the camera's own clock, the station, or a signal on `trigger_source`."""
    trigger_source: str = "Line0"
    """The input that a hardware trigger is wired to."""
    nodes: dict[str, NodeValue] | list[dict[str, NodeValue]] = Field(default_factory=dict)
    """Camera features, set in this order. Give several tables to set one feature under several selectors."""
    buffers: int = Field(default=16, ge=4, le=256)
    """How many frames can wait in the producer before one is lost."""

    @property
    def node_tables(self) -> list[dict[str, NodeValue]]:
        return self.nodes if isinstance(self.nodes, list) else [self.nodes]

    @model_validator(mode="after")
    def _nodes_leave_the_trigger_alone(self) -> Self:
        for table in self.node_tables:
            of_frames = table.get("TriggerSelector", "FrameStart") in FRAME_TRIGGERS
            for name in ("AcquisitionMode", "TriggerMode", "TriggerSource") if of_frames else ("AcquisitionMode",):
                if name in table:
                    raise ValueError(f"{name} follows from trigger and trigger_source: set those, and not this node")
        return self


class FolderSettings(Settings):
    """A folder that a hardness tester saves its images to."""

    origin: ClassVar[Origin] = "folder"
    waits: ClassVar[bool] = True

    kind: Literal["folder"] = "folder"
    path: SettingsPath
    """The folder, watched at any depth. Nothing is written there."""
    trigger: Literal["free"] = "free"
    """A file is measured when it appears."""
    ledger: SettingsPath | None = None
    """The file that remembers what has been measured. By default it is in the user's state folder."""
    existing: Literal["measure", "skip"] = "measure"
    """What to do with the files that are there the very first time that the folder is watched."""
    quiet_s: PositiveFloat = 0.5
    """A file is read once it has stayed unchanged for this long."""
    give_up_s: PositiveFloat = 10.0
    """A file that stays unchanged and undecodable for this long is reported as unreadable."""


class ReplaySettings(Settings):
    """Image files, a video or a recording, played as if by a camera."""

    origin: ClassVar[Origin] = "replay"
    waits: ClassVar[bool] = True

    kind: Literal["replay"] = "replay"
    path: SettingsPath
    """An image, a video, a recording, or a folder of images or of recordings."""
    fps: FrameRate | None = None
    """Play at this rate, whatever `pace` says."""
    pace: Literal["flat-out", "recorded"] = "flat-out"
    """As fast as frames are taken up, or as a video or recording was made."""
    trigger: Literal["free", "software"] = "free"
    """With "software", each trigger gives the next frame."""


class SimulatedFaults(Settings):
    """Faults that a simulated camera shows on purpose."""

    fail_after: PositiveInt | None = None
    """After this many frames, fail as an unplugged camera does, until opened again."""
    silent_after: PositiveInt | None = None
    """After this many frames, send nothing and report nothing."""
    silent_s: PositiveFloat | None = None
    """How long the silence lasts. By default, until the camera is opened again."""
    lose_frame_every: int | None = Field(default=None, ge=2)
    """Every n-th frame is taken and never arrives."""
    drop_trigger_every: PositiveInt | None = None
    """Every n-th trigger takes no frame."""
    merge_trigger_every: int | None = Field(default=None, ge=2)
    """Every n-th trigger's frame arrives only after the next trigger, which takes none of its own."""


class SimulatedSettings(Settings):
    """A sensor that looks at rendered scenes whose truth is known."""

    origin: ClassVar[Origin] = "simulated"
    waits: ClassVar[bool] = False

    kind: Literal["simulated"] = "simulated"
    scene: Literal["indentations", "fillets", "belt"] = "indentations"
    """An indentation a frame, a fillet a frame, or fillets passing on a belt."""
    seed: NonNegativeInt = 0
    """The same seed gives the same parts."""
    fps: FrameRate = 5.0
    """Frames a second when running free."""
    trigger: Literal["free", "software"] = "free"
    """With "software", each trigger takes a frame."""
    bad_share: float = Field(default=0.25, ge=0, le=1)
    """The share of parts that are bad."""
    frames: PositiveInt | None = None
    """Stop after this many frames. By default, never."""
    size: tuple[SceneSide, SceneSide] = (1280, 1024)
    """A frame's width and height."""
    pool: int | None = Field(default=None, ge=1, le=256)
    """Render only this many frames and repeat them, for rates that rendering cannot keep up with."""
    um_per_px: PositiveFloat = 0.2
    """Indentations: the scale."""
    load_kgf: PositiveFloat = 1.0
    """Indentations: the load."""
    objective: str = "40x"
    """Indentations: the objective that the frame's name gives, as in sim-000012_40x_HV1."""
    good_hv: PositiveFloat = 700.0
    """Indentations: the hardness of good parts, which scatter by 1%."""
    bad_hv: PositiveFloat = 520.0
    """Indentations: the hardness of bad parts."""
    surface: str = "polished"
    """Indentations: the specimen's finish."""
    parts_per_s: float = Field(default=2.0, gt=0, le=100)
    """Belt: how many fillets pass in a second, on average."""
    steady: bool = False
    """Belt: keep to one speed. By default the speed varies."""
    faults: SimulatedFaults = SimulatedFaults()
    """Faults to rehearse."""

    @model_validator(mode="after")
    def _belt_runs_free(self) -> Self:
        if self.scene == "belt" and self.trigger != "free":
            raise ValueError('the belt runs free; for a part on each trigger, use scene = "fillets"')
        return self


CameraSettings = Annotated[
    GenicamSettings | FolderSettings | ReplaySettings | SimulatedSettings, Field(discriminator="kind")
]
"""Each kind gives its camera's `origin`, `waits` and `trigger` without opening anything."""
