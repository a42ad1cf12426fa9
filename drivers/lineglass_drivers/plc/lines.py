"""The text of the line protocol, for both of its ends."""

import re
from collections.abc import Iterator

from lineglass_drivers.plc.words import ARM, WORD_MAX, PlcWords, StationWords

MAX_LINE_BYTES = 256
"""Room for a whole S7 string, padding and all."""
COMMAND_OF_WORD = {"acknowledge": b"ACK", "recipe_wanted": b"RECIPE", "trigger": b"TRIGGER"}
"""In the order in which one write's words take effect."""

_WORD_OF_COMMAND = {command: word for word, command in COMMAND_OF_WORD.items()}
_PLAIN_COMMANDS = {b"READ": PlcWords(), b"ARM": ARM}
_LINE_END = re.compile(rb"[\r\n]")
_PADDING = b" \t\0"
_NUMBER = re.compile(rb"\+?([0-9]{1,10})")


class BadLine(ValueError):
    """The peer sent what the protocol does not have. The message never quotes it."""


class CommandParser:
    """Turns one connection's bytes, in whatever pieces they come, into writes. Only a finished line counts."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> Iterator[PlcWords]:
        *lines, self._unfinished = _LINE_END.split(self._unfinished + data)
        for line in lines:
            if command := _within_limit(line).strip(_PADDING):
                yield _parse_command(command)
        _within_limit(self._unfinished)


def _within_limit(line: bytes) -> bytes:
    if len(line) > MAX_LINE_BYTES:
        raise BadLine(f"a line is at most {MAX_LINE_BYTES} bytes, and ends in CR or LF")
    return line


def _parse_command(line: bytes) -> PlcWords:
    match line.upper().split():
        case [command] if command in _PLAIN_COMMANDS:
            return _PLAIN_COMMANDS[command]
        case [command, argument] if command in _WORD_OF_COMMAND:
            number = _NUMBER.fullmatch(argument)
            if number is None or int(number[1]) > WORD_MAX:
                raise BadLine(f"{command.decode()} takes a whole number from 0 to {WORD_MAX}")
            return PlcWords(**{_WORD_OF_COMMAND[command]: int(number[1])})
    raise BadLine("expected READ, ARM, ACK n, TRIGGER n or RECIPE n")


def format_state(words: StationWords) -> bytes:
    """Every field has a fixed width, so that a PLC can cut the line by position."""
    in_float32 = StationWords.from_registers(words.to_registers())
    fields = (f"{field:+.6E}" if isinstance(field, float) else f"{field:05d}" for field in in_float32)
    return f"STATE {' '.join(fields)}\r\n".encode()


def parse_state(line: bytes) -> StationWords:
    match line.split():
        case [b"STATE", *fields] if line.endswith(b"\n") and len(fields) == len(StationWords._fields):
            return StationWords._make(type(zero)(field) for zero, field in zip(StationWords(), fields, strict=True))
    raise BadLine("expected a STATE line")
