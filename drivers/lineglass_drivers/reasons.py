"""Why a part got its verdict."""

from enum import StrEnum
from typing import Literal, Self

Verdict = Literal["accept", "reject"]


class Reason(StrEnum):
    """The word that results carry, with the `code` that a PLC reads. Only `OK` accepts."""

    code: int

    def __new__(cls, word: str, code: int = 0) -> Self:
        reason = str.__new__(cls, word)
        reason._value_ = word
        reason.code = code
        return reason

    OK = "ok", 0

    # The part is bad.
    DEFECT = "defect", 1
    OUT_OF_TOLERANCE = "out_of_tolerance", 2
    RULE_FAILED = "rule_failed", 3

    # The inspector ran, and cannot vouch for the part.
    UNSURE = "unsure", 10
    NO_PART = "no_part", 11
    BAD_IMAGE = "bad_image", 12
    NO_HV = "no_hv", 13

    # The part was not inspected.
    LATE = "late", 20
    LOST = "lost", 21
    FAILED = "failed", 22
    UNPAIRED = "unpaired", 23
    UNSEEN = "unseen", 24

    @property
    def verdict(self) -> Verdict:
        return "accept" if self is Reason.OK else "reject"
