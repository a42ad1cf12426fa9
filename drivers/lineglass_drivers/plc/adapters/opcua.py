"""An OPC UA server, through asyncua: a variable for each word."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, suppress
from typing import Any

from asyncua import Server, ua
from asyncua.common.callback import CallbackType
from asyncua.server.binary_server_asyncio import BinaryServer, OPCUAProtocol

from lineglass_drivers.plc.adapters.listener import Peers, on_own_thread
from lineglass_drivers.plc.exchange import Exchange
from lineglass_drivers.plc.settings import OpcUaSettings
from lineglass_drivers.plc.words import PlcWords, StationWords

NAMESPACE = "urn:lineglass:plc"
REFRESH_S = 0.02
"""Subscribers hear this soon of a change that no call announces, such as a missed deadline."""
MAX_UNREAD_BYTES = 1 << 20


def serve(settings: OpcUaSettings, exchange: Exchange) -> AbstractContextManager[None]:
    return on_own_thread(_serve(settings, exchange), settings)


@asynccontextmanager
async def _serve(settings: OpcUaSettings, exchange: Exchange) -> AsyncIterator[None]:
    logging.getLogger("asyncua").setLevel(logging.ERROR)
    server = _Server()
    await server.init()
    server.set_endpoint(endpoint(settings.host, settings.port))
    server.set_server_name("Lineglass")
    await server.set_application_uri("urn:lineglass:station")
    server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
    server.set_identity_tokens([ua.AnonymousIdentityToken])
    server.allow_remote_admin(False)  # Or anyone named "admin" may write the station's variables.
    variables = _Variables(server, exchange, await server.register_namespace(NAMESPACE))
    await variables.create()

    await server.start_for(Peers(settings, exchange))
    changed, loop = asyncio.Event(), asyncio.get_running_loop()

    def wake() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(changed.set)

    exchange.on_change = wake
    refreshing = asyncio.create_task(variables.keep_fresh(changed))
    try:
        yield
    finally:
        refreshing.cancel()
        await server.stop()


class _Variables:
    def __init__(self, server: Server, exchange: Exchange, namespace: int) -> None:
        self._server = server
        self._exchange = exchange
        self._namespace = namespace
        self._word_of_node = {node_id("Plc", word, namespace): word for word in PlcWords._fields}
        self._shown = _station_values(StationWords())
        self._refreshing = asyncio.Lock()

    async def create(self) -> None:
        for side, values in ("Station", self._shown), ("Plc", dict.fromkeys(PlcWords._fields, 0)):
            folder = await self._server.nodes.objects.add_object(
                ua.NodeId(side, self._namespace), ua.QualifiedName(side, self._namespace)
            )
            for word, value in values.items():
                name = ua.QualifiedName(_name(word), self._namespace)
                variable = await folder.add_variable(node_id(side, word, self._namespace), name, _variant(value))
                await variable.set_writable(side == "Plc")
        self._server.subscribe_server_callback(CallbackType.PreRead, self._before_read)
        self._server.subscribe_server_callback(CallbackType.PreWrite, self._before_write)
        self._server.subscribe_server_callback(CallbackType.PostWrite, self._after_write)

    async def keep_fresh(self, changed: asyncio.Event) -> None:
        while True:
            timer = asyncio.get_running_loop().call_later(REFRESH_S, changed.set)
            await changed.wait()
            timer.cancel()
            changed.clear()
            await self._refresh()

    async def _refresh(self) -> None:
        async with self._refreshing:
            values = _station_values(self._exchange.read())
            for word, value in values.items():
                if value != self._shown[word]:
                    await self._server.write_attribute_value(
                        node_id("Station", word, self._namespace), ua.DataValue(_variant(value))
                    )
            self._shown = values

    async def _before_read(self, event: Any, _: object) -> None:
        """asyncua reads all of a request's nodes straight after this, so one request never mixes two results."""
        if event.is_external:
            self._exchange.heard_plc()
            await self._refresh()

    async def _before_write(self, event: Any, _: object) -> None:
        """asyncua would store an array, a null or a value marked bad."""
        for item in event.request_params.NodesToWrite:
            if item.NodeId in self._word_of_node:
                data = item.Value
                is_bad = data.StatusCode is not None and not data.StatusCode.is_good()
                if is_bad or data.Value is None or not isinstance(data.Value.Value, int):
                    raise ua.UaStatusCodeError(ua.StatusCodes.BadTypeMismatch)

    async def _after_write(self, event: Any, _: object) -> None:
        written = {
            self._word_of_node[item.NodeId]: item.Value.Value.Value
            for item, status in zip(event.request_params.NodesToWrite, event.response_params, strict=True)
            if status.is_good() and item.NodeId in self._word_of_node
        }
        if written:
            self._exchange.heard_plc()
            self._exchange.write(PlcWords(**written))
            await self._refresh()


def endpoint(host: str, port: int) -> str:
    return f"opc.tcp://[{host}]:{port}" if ":" in host else f"opc.tcp://{host}:{port}"


def node_id(side: str, word: str, namespace: int) -> ua.NodeId:
    """Such as `Station.ResultId` or `Plc.Trigger`."""
    return ua.NodeId(f"{side}.{_name(word)}", namespace)


def _name(word: str) -> str:
    return word.title().replace("_", "")


def _station_values(words: StationWords) -> dict[str, float | list[int]]:
    return {**words._asdict(), "words": words.to_registers()}


def _variant(value: float | list[int]) -> ua.Variant:
    return ua.Variant(value, ua.VariantType.Float if isinstance(value, float) else ua.VariantType.UInt16)


# asyncua has no hook for refusing a peer, so its three layers are each extended by one step.


class _Server(Server):  # type: ignore[misc]
    async def start_for(self, peers: Peers) -> None:
        await self._setup_server_nodes()
        self.bserver = _Listener(self.iserver, self.endpoint.hostname, self.endpoint.port, self.limits)
        self.bserver.peers = peers
        self.bserver.set_policies(self._policies)
        await self.iserver.start()
        await self.bserver.start()


class _Listener(BinaryServer):  # type: ignore[misc]
    peers: Peers

    def _make_protocol(self) -> "_Connection":
        connection = _Connection(self.iserver, self._policies, self.clients, self.closing_tasks, self.limits)
        connection.peers = self.peers
        return connection


class _Connection(OPCUAProtocol):  # type: ignore[misc]
    peers: Peers

    def connection_made(self, transport: asyncio.Transport) -> None:
        if self.peers.admit(transport):
            super().connection_made(transport)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if len(self._buffer) > MAX_UNREAD_BYTES:
            self.peers.drop(self.transport)
        elif self.processor.session is not None:
            self.peers.heard(self.transport)

    def connection_lost(self, error: BaseException | None) -> None:
        if self.transport is not None:
            self.peers.drop(self.transport)
        super().connection_lost(error)
