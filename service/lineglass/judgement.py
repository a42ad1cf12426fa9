"""What the findings of every inspector have in common."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, computed_field

from lineglass_drivers.reasons import Reason, Verdict

Point = tuple[float, float]
"""(x, y) in pixels of the input image, with pixel centres at integers."""

Text = Annotated[str, BeforeValidator(lambda text: str(text).encode(errors="replace").decode())]
"""Text that may quote a file name, whose bytes need not be valid UTF-8."""


class Record(BaseModel):
    """An immutable value that is published as JSON."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Judgement(Record):
    reason: Reason
    detail: Text = ""
    """The reason in words, for an operator."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        """Accept only where the reason is `ok`."""
        return self.reason.verdict
