"""The `[plc]` table of a station file."""

from ipaddress import ip_address
from typing import Annotated, Literal, Self

from pydantic import Field, IPvAnyNetwork, model_validator

from lineglass_drivers.hosts import is_loopback
from lineglass_drivers.settings import Settings

Port = Annotated[int, Field(ge=1, le=65535)]
Host = Annotated[str, Field(pattern=r"^[\w.:%-]+$", max_length=253)]


class ServerSettings(Settings):
    """The station listens, and the PLC connects."""

    host: Host = "127.0.0.1"
    """The address of this computer to listen on."""
    port: Port
    allowed_peers: tuple[IPvAnyNetwork, ...] = ()
    """The only addresses or networks that may connect. Required unless `host` is loopback."""

    @model_validator(mode="after")
    def _peers_beyond_loopback(self) -> Self:
        if not self.allowed_peers and not is_loopback(self.host):
            raise ValueError(
                f"{self.host} can be reached from other computers, so the [plc] table must name the PLC: "
                'for example allowed_peers = ["192.168.0.10"]'
            )
        return self

    def allows(self, peer: str) -> bool:
        address = ip_address(peer)
        return any(address in network for network in self.allowed_peers) if self.allowed_peers else address.is_loopback


class ModbusSettings(ServerSettings):
    """A Modbus TCP server."""

    protocol: Literal["modbus"] = "modbus"
    port: Port = 502


class LineSettings(ServerSettings):
    """A TCP server that answers lines of text."""

    protocol: Literal["line"] = "line"
    port: Port = 5021


class OpcUaSettings(ServerSettings):
    """An OPC UA server. Needs the `opcua` extra."""

    protocol: Literal["opcua"] = "opcua"
    port: Port = 4840


class PolledSettings(Settings):
    """The station connects to the PLC, and reads and writes its memory."""

    host: Host
    """The PLC's address."""
    poll_ms: float = Field(default=10, ge=1, le=200)
    """The pause between two reads of the PLC's words. A result is written without waiting for it."""
    timeout_ms: float = Field(default=500, ge=250, le=10_000)
    """With no read for this long, a trigger may be too old to serve, so the PLC must arm the link again."""


class S7Settings(PolledSettings):
    """A data block of a Siemens S7. Needs the `s7` extra."""

    protocol: Literal["s7"] = "s7"
    port: Port = 102
    rack: int = Field(default=0, ge=0, le=7)
    slot: int = Field(default=1, ge=0, le=31)
    """The CPU's slot: 1 on an S7-1200 or S7-1500, 2 on an S7-300."""
    db: int = Field(ge=1, le=65535)
    """The data block's number. It has no default, since the station overwrites the block's first 32 bytes."""


TagName = Annotated[str, Field(pattern=r"^(Program:\w+\.)?[A-Za-z_][A-Za-z0-9_.]*$", max_length=200)]


class LogixSettings(PolledSettings):
    """Two array tags of an Allen-Bradley ControlLogix or CompactLogix. Needs the `logix` extra."""

    protocol: Literal["logix"] = "logix"
    port: Port = 44818
    slot: int = Field(default=0, ge=0, le=255)
    """The controller's slot."""
    station_tag: TagName = "LineglassStation"
    """An INT[16] that the station writes."""
    plc_tag: TagName = "LineglassPlc"
    """An INT[3] that the PLC writes."""


PlcSettings = Annotated[
    ModbusSettings | LineSettings | OpcUaSettings | S7Settings | LogixSettings, Field(discriminator="protocol")
]
