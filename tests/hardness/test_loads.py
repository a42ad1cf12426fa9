import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineglass.hardness.loads import LOAD_SYNTAX, NOMINAL_KGF, Load, parse_load
from lineglass_drivers.errors import InputError


@pytest.mark.parametrize(
    ("kgf", "spellings"),
    [
        (0.2, ["HV0,2", "hv 0.2", " HV\xa00.20 ", "HV.2", "200g", "1.961 N", "1,961 N", "0,2 kp", "HV_0.2"]),
        (0.5, ["500 gf", "0.5KG", "4.903N", "4903 mN"]),
        (1, ["HV1", "9.807 N", "9,807 N", "9.8 N", "1000 gf", "HV 1,000"]),
        (10, ["HV 10", "98.07 N", "10 kgf"]),
        (1.0197, ["10 N"]),
    ],
)
def test_loads_as_people_write_them(kgf, spellings):
    assert {parse_load(text) for text in spellings} == {Load(kgf)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("10", "not a load"),
        ("HK 0.5", "not a load"),
        ("HV -1", "not a load"),
        ("HV 30/20", "dwell"),
        ("HV0", "outside"),
        ("HV 500", "outside"),
        ("HV05", "could mean 0.5 or 5"),
        ("1,000 gf", "could be HV 0.001 or HV 1"),
    ],
)
def test_doubtful_loads_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_load(text)


@pytest.mark.parametrize(("hv", "kgf", "diagonal_um"), [(640, 30, 294.83), (200, 10, 304.50), (700, 1, 51.47)])
def test_hardness_matches_the_tables(hv, kgf, diagonal_um):
    assert Load(kgf).hardness(diagonal_um) == pytest.approx(hv, abs=0.1)
    assert Load(kgf).diagonal_um(hv) == pytest.approx(diagonal_um, abs=0.005)


def test_designation():
    assert [Load(30).designation(640.2, dwell) for dwell in (None, 10, 15, 20)] == ["640 HV 30"] * 3 + ["640 HV 30/20"]
    assert Load(0.05).designation(38.24) == "38.2 HV 0.05"


@given(st.sampled_from(NOMINAL_KGF))
def test_every_nominal_load_is_recognised_in_newtons(kgf):
    assert parse_load(f"{Load(kgf).newtons:.6f} N") == Load(kgf)


@given(st.text(max_size=12) | st.text("HVhvkgfNm0159., /-e", max_size=9) | st.from_regex(LOAD_SYNTAX, fullmatch=True))
def test_any_text_gives_a_message_or_a_load_that_reads_back(text):
    try:
        load = parse_load(text)
    except InputError as error:
        assert repr(text) in str(error)
    else:
        assert 0.001 <= load.kgf <= 120 and parse_load(str(load)) == load
