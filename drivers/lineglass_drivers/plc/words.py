"""What station and PLC tell each other, and its layout in 16-bit words."""

import struct
from collections.abc import Sequence
from enum import IntEnum, IntFlag
from typing import NamedTuple, Self

WORD_MAX = 0xFFFF
STATION_WORD_COUNT = 16

_WORDS = struct.Struct(f">{STATION_WORD_COUNT}H")
_FIELDS = struct.Struct(">8Hf2H8x")


class Status(IntFlag):
    READY = 1
    FAULT = 2
    OVERRUN = 4
    SIMULATED = 8
    ALARM = 16


class VerdictCode(IntEnum):
    NONE = 0
    ACCEPT = 1
    REJECT = 2


class StationWords(NamedTuple):
    """All that the station shows at one moment, in the order of the register map."""

    heartbeat: int = 0
    status: int = 0
    result_id: int = 0
    verdict: int = 0
    reason: int = 0
    part_id: int = 0
    boot_id: int = 0
    recipe: int = 0
    value: float = 0.0
    trigger_taken: int = 0
    armed: int = 0

    def to_registers(self) -> list[int]:
        return list(_WORDS.unpack(_FIELDS.pack(*self)))

    @classmethod
    def from_registers(cls, registers: Sequence[int]) -> Self:
        return cls(*_FIELDS.unpack(_WORDS.pack(*registers)))


class PlcWords(NamedTuple):
    """One write by the PLC, in the order of the register map. `None` is a word that it left alone."""

    acknowledge: int | None = None
    trigger: int | None = None
    recipe_wanted: int | None = None


PLC_WORD_COUNT = len(PlcWords._fields)
ARM = PlcWords(acknowledge=0, trigger=0)


def next_id(previous: int) -> int:
    """Count from 1 to 65535 and round again; 0 always means none."""
    return previous % WORD_MAX + 1
