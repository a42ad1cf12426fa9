import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lineglass_drivers.plc.lines import MAX_LINE_BYTES, BadLine, CommandParser, format_state, parse_state
from lineglass_drivers.plc.words import ARM, PlcWords, StationWords

TOKENS = [
    b"READ",
    b"ARM",
    b"ACK ",
    b"trigger ",
    b"RECIPE ",
    b" ",
    b"\r",
    b"\n",
    b"\0",
    b"0",
    b"7",
    b"65535",
    b"-",
    b"+",
]
streams = st.lists(st.sampled_from(TOKENS) | st.binary(max_size=3) | st.just(b" " * 200), max_size=12).map(b"".join)


def parse(*pieces):
    parser, writes = CommandParser(), []
    try:
        for piece in pieces:
            for words in parser.feed(piece):
                writes.append(words)
    except BadLine:
        writes.append("error")
    return writes


@pytest.mark.parametrize(
    "line", [b"TRIGGER 7\n", b"TRIGGER 7\r", b"\r\ntrigger\t00007 \r\n", b"TRIGGER    +7\0\0\0\r\n\0\0"]
)
def test_a_command_may_be_padded_and_ended_as_plcs_do(line):
    assert parse(line, b"ARM\n") == [PlcWords(trigger=7), ARM]


@pytest.mark.parametrize(
    "line",
    ["TRIGGER", "TRIGGER 65536", "TRIGGER -1", "TRIGGER 1.0", "TRIGGER 1_0", "TRIGGER ²", "ACK 1 2", "ARM 1", "GET /"],
)
def test_a_bad_line_ends_the_conversation(line):
    assert parse(f"{line}\nTRIGGER 7\n".encode()) == ["error"]


def test_an_unfinished_line_does_nothing_and_cannot_grow():
    assert parse(b"TRIGGER 12") == []
    assert parse(*[b" "] * (MAX_LINE_BYTES + 1)) == ["error"]


@settings(max_examples=600)
@given(streams, st.integers(0, 40))
def test_any_bytes_give_valid_words_or_an_error_however_they_are_cut(data, cut):
    writes = parse(b"ACK 3\n" + data)
    assert writes == parse(b"ACK 3\n", data[:cut], data[cut:])
    assert writes[0] == PlcWords(acknowledge=3)
    for words in writes:
        assert words == "error" or all(word is None or 0 <= word <= 65535 for word in words)


@given(st.lists(st.integers(0, 65535), min_size=10, max_size=10), st.floats(-3.4e38, 3.4e38))
def test_a_state_line_has_a_fixed_length_and_reads_back(numbers, value):
    words = StationWords(*numbers[:8], value, *numbers[8:])
    line = format_state(words)
    assert len(line) == 81
    assert parse_state(line) == pytest.approx(words, rel=1e-6, abs=1e-38)
