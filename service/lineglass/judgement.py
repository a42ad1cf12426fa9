"""What the findings of every inspector have in common."""

from pydantic import BaseModel, ConfigDict, computed_field

from lineglass_drivers.reasons import Reason, Verdict

Point = tuple[float, float]
"""(x, y) in pixels of the input image, with pixel centres at integers."""


class Record(BaseModel):
    """An immutable value that is published as JSON."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Judgement(Record):
    reason: Reason
    detail: str = ""
    """The reason in words, for an operator."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        """Accept only where the reason is `ok`."""
        return self.reason.verdict
