from lineglass.inspection import failed_inspection
from lineglass_drivers.reasons import Reason


def test_an_error_without_words_is_named_by_its_kind():
    findings = failed_inspection("a.png", MemoryError())
    assert (findings.reason, findings.error) == (Reason.FAILED, "a.png: MemoryError")
