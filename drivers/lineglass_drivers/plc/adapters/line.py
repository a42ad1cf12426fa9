"""A TCP server that answers each line of text with the station's state.

It sends nothing unasked: pushed lines would queue up before a slow PLC, which would then read an old heartbeat and an
old result as current.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager
from functools import partial

from lineglass_drivers.plc.adapters.listener import listen, on_own_thread
from lineglass_drivers.plc.exchange import Exchange
from lineglass_drivers.plc.lines import MAX_LINE_BYTES, BadLine, CommandParser, format_state
from lineglass_drivers.plc.settings import LineSettings


def serve(settings: LineSettings, exchange: Exchange) -> AbstractContextManager[None]:
    return on_own_thread(listen(settings, exchange, partial(_converse, exchange)), settings)


async def _converse(exchange: Exchange, reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
    parser = CommandParser()
    try:
        while data := await reader.read(MAX_LINE_BYTES):
            for words in parser.feed(data):
                exchange.heard_plc()
                exchange.write(words)
                yield format_state(exchange.read())
    except BadLine as error:
        # Hang up, or the lines that follow in some other protocol's message could pass for commands.
        exchange.report(f"hung up on a peer after a bad line: {error}")
        yield f"ERROR {error}\r\n".encode()
