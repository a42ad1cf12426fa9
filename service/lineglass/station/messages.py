"""Every message between a station's processes. Each travels as its class name, its JSON, and perhaps raw bytes."""

from typing import ClassVar, Self

from lineglass.defects.findings import PartView
from lineglass.defects.tracking import BeltSettings
from lineglass.findings import Findings
from lineglass.judgement import Point, Record, Text
from lineglass.recipe import LoadedRecipe, Recipe
from lineglass.station.result import Result, Status
from lineglass_drivers.reasons import Reason

NEVER_S = 1e18
"""The deadline of a file that waits its turn. Times are on the host's monotonic clock."""


class Message(Record):
    kinds: ClassVar[dict[bytes, type["Message"]]] = {}

    def __init_subclass__(cls) -> None:
        Message.kinds[cls.__name__.encode()] = cls


# Between the supervisor and each process


class Hello(Message):
    key: str
    """Tells this start of the process from earlier ones."""
    address: str


class Desk(Message):
    """Where the camera process serves workers."""

    key: str
    address: str


class Directory(Message):
    addresses: dict[str, str]


class Beat(Message):
    key: str
    ready: bool
    stalled_s: float
    """Since the process's main loop last came round."""
    note: Text
    counts: dict[str, int]


class Fatal(Message):
    """The process cannot work with these settings."""

    key: str
    error: Text


class Stop(Message):
    finished: bool = False
    """The source has ended, so there is time to finish what is under way."""


class Condition(Message):
    """To the camera and the PLC link, at each change and with each beat of the judge."""

    staffed: bool
    """Every process but the camera has been ready, so frames can be judged."""
    ready: bool
    fault: bool
    alarm: bool
    judge_alive: bool
    hold: bool
    """Output is backing up, so files should wait."""
    recipe_number: int


class RecipeCard(Message):
    """Carries the model as its bytes."""

    recipe: Recipe
    number: int

    @classmethod
    def of(cls, loaded: LoadedRecipe, number: int = 0) -> tuple[Self, bytes]:
        return cls(recipe=loaded.recipe, number=number), loaded.model or b""

    def loaded(self, payload: memoryview) -> LoadedRecipe:
        return LoadedRecipe(self.recipe, bytes(payload) or None)


class UseRecipe(Message):
    """To the camera: from the next part on."""

    recipe_hash: str


# From the PLC link or the console to the supervisor


class Request(Message):
    """Inspect a part now."""

    at_s: float
    part_id: int | None = None
    asker: tuple[str, int] | None = None
    """The key of the link's process and the link's own ticket."""


class SelectRecipe(Message):
    number: int


class UseModel(Message):
    """Carries, as its bytes, a checked model that replaces this recipe's from the next part on."""

    recipe_number: int


# The life of a part


class Trigger(Message):
    """A request that the supervisor has entered in its ledger; to the judge, then to the camera."""

    ticket: int
    at_s: float
    expires_s: float


class Missed(Message):
    """The camera will deliver no frame for this trigger."""

    ticket: int
    reason: Reason
    detail: str


class Taken(Message):
    frame: int
    delivered: int
    """How many frames the source has delivered, for a restarted camera to resume after."""
    source: Text
    taken_s: float
    expires_s: float
    scene_s: float
    """The time that a belt is tracked by: as recorded, in a replay."""
    recipe_hash: str
    ticket: int | None = None
    size: tuple[int, int] | None = None
    bit_depth: int = 8


class Picture(Message):
    """Carries a frame's pixels as its bytes; there are none where `shape` is empty."""

    taken: Taken
    shape: tuple[int, ...]
    dtype: str
    error: Text | None = None
    """Why the file could not be read."""


class Job(Picture):
    belt: BeltSettings | None


class Free(Message):
    """A worker asks for a frame."""

    recipe_hashes: list[str]


class Ping(Message):
    pass


class Found(Message):
    frame: int
    findings: Findings
    views: list[PartView] | None = None


class CameraLost(Message):
    """The camera process died, and its frames with it."""


class Decision(Message):
    findings: Findings
    ticket: int | None = None
    taken: Taken | None = None
    views: list[PartView] | None = None
    evidence_frame: int | None = None
    position: Point | None = None
    view_count: int | None = None


class Settled(Message):
    frame: int
    again: bool
    """The frame was never inspected, so a watched folder should offer it again after a restart."""


class End(Message):
    """The source has no more frames."""


class Finished(Message):
    """The judge has decided every part up to the end."""


# Verdicts on their way out


class Post(Message):
    """A verdict for the PLC."""

    part_id: int
    reason: Reason
    value: float
    asker: tuple[str, int] | None
    expires_s: float


class Published(Message):
    result: Result


class Reported(Message):
    status: Status


class PictureWanted(Message):
    """Asks the camera for a recent frame, or the newest. The answer is a `Picture`, or `PictureGone`."""

    reply_to: str
    frame: int | None = None


class PictureGone(Message):
    frame: int | None


class Stored(Message):
    """The recorder is done with this frame."""

    frame: int
