import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineglass.station.station_file import read_station
from lineglass_drivers.errors import InputError
from tests.station.rig import CONFIG

GOOD = '[camera]\nkind = "simulated"\n\n[hardness]\nmin_hv = 600\n'
WATCHING = '[camera]\nkind = "folder"\npath = "images"\n[hardness]\n'


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("station") / "station.toml"

    def read(text):
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_station(file)

    return read


@pytest.mark.parametrize("file", sorted(CONFIG.glob("*.toml")), ids=lambda file: file.name)
def test_an_example_reads_the_same_as_notepad_saves_it(read, file):
    text = file.read_text().replace("# port = 8080", "port = 8080")
    assert read("\ufeff" + text.replace("\n", "\r\n")) == read(text)
    assert read(text).name == file.stem


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("wokers = 2\n" + GOOD, "line 1: wokers: unknown key; the nearest is 'workers'"),
        (GOOD + "max_HV = 700", "line 6: hardness.max_HV: unknown key; the nearest is 'max_hv'"),
        (GOOD + "[timeing]", "line 6: timeing: unknown key; the nearest is 'timing'"),
        (GOOD.replace("\n\n", "\nfsp = 3\n"), "line 3: camera.fsp: unknown key; the nearest is 'fps'"),
        (
            GOOD.replace("simulated", "simulator"),
            "line 2: camera.kind: unknown value 'simulator'; the nearest is 'simulated'",
        ),
        (
            GOOD.replace("\n\n", '\nscene = "filet"\n'),
            "line 3: camera.scene: unknown value 'filet'; the nearest is 'fillets'",
        ),
        (
            GOOD + "[recipes.2.defects]\nround = 1",
            "line 7: recipes.2.defects.round: unknown key; the nearest is 'rounds'",
        ),
        (GOOD + '[timing]\ndeadline_ms = "soon"', "line 7: timing.deadline_ms: .*number, not 'soon'"),
        (GOOD + "max_hv = 700,5", "line 6.*decimals with a point"),
        (GOOD + 'calibration_file = "C:\\Users\\lab.json"', "line 6.*single quotes"),
        (GOOD.replace("min_hv = 600", '[plc]\nprotocol = "modbus"'), "PLC link needs hardness limits"),
        (GOOD + "[belt]", "defect inspector alone"),
        ('[camera]\nkind = "folder"\npath = "."\n[defects]\n[belt]', "a watched folder cannot tell"),
        (WATCHING + '[history]\nfolder = "images/../images/kept"', "lies in the watched folder"),
        (WATCHING + '[console]\nteaching_folders = { 1 = "images" }', "lies in the watched folder"),
        ('[camera]\nkind = "simulated"', "nothing to inspect"),
        ("[hardness]", "camera: is missing"),
        (GOOD.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_mistake_is_refused_with_its_place(read, text, words):
    with pytest.raises(InputError, match=f"station.toml.*{words}"):
        read(text)


def test_a_history_may_lie_beside_or_above_the_watched_folder(read):
    for folder in ("images-history", "."):
        assert read(WATCHING + f'[history]\nfolder = "{folder}"').history


def test_no_message_quotes_the_password(read):
    assert read(GOOD + "[console]\npassword = 12345678").console.password == "12345678"
    for typed in ("open-sesame", '"open\\sesame"'):
        with pytest.raises(InputError, match=r"line 7.*single quotes") as refusal:
            read(GOOD + f"[console]\npassword = {typed}\n")
        assert "sesame" not in str(refusal.value)


def test_paths_count_from_the_station_files_folder(read):
    station = read(GOOD + '[history]\nfolder = "kept"')
    assert (station.history.folder.parent / "station.toml").exists()


@given(st.integers(0, 2000), st.integers(0, 8), st.text(max_size=6))
def test_any_slip_gives_a_station_or_a_message_that_names_the_file(read, start, length, typed):
    text = (CONFIG / "microscope.toml").read_text()
    try:
        outcome = read(text[:start] + typed + text[start + length :]).camera.kind
    except InputError as error:
        outcome = str(error)
    assert outcome == "simulated" or "station.toml" in outcome
