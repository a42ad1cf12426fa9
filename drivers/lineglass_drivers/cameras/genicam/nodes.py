"""Set a camera's features, and say what it would accept when it refuses one."""

import difflib
from typing import Any

from genicam import genapi

from lineglass_drivers.cameras.genicam.buffers import Geometry, format_name
from lineglass_drivers.cameras.genicam.pixels import FORMATS
from lineglass_drivers.cameras.settings import FRAME_TRIGGERS, GenicamSettings, NodeValue
from lineglass_drivers.errors import InputError


class Nodes:
    """The features of the camera, and after them those of its stream."""

    def __init__(self, *node_maps: Any) -> None:
        self._maps = [node_map for node_map in node_maps if node_map]

    def find(self, name: str) -> Any:
        """The node, or None if this model lacks it."""
        nodes = (node_map.get_node(name) for node_map in self._maps if node_map.has_node(name))
        return next((node for node in nodes if genapi.is_implemented(node)), None)

    def require(self, name: str) -> Any:
        node = self.find(name)
        if node is None:
            raise InputError(f"the camera has no node {name!r}{self._nearest(name)}")
        return node

    def set(self, name: str, value: NodeValue) -> None:
        node = self.require(name)
        refusal = f"the camera's {name} cannot be {_as_toml(value)}"
        if not genapi.is_writable(node):
            if genapi.is_readable(node) and getattr(node, "value", None) == value:
                return
            raise InputError(f"{refusal}: it is read-only, or locked by another node, which must be set before it")
        if not _is_of_kind(node, value):
            raise InputError(f"{refusal}: it takes {_accepted(node)}")
        try:
            if not isinstance(node, genapi.ICommand):
                node.value = int(value) if isinstance(node, genapi.IInteger) else value
            elif value:
                node.execute()
        except (genapi.OutOfRangeException, genapi.InvalidArgumentException) as error:
            raise InputError(f"{refusal}: it takes {_accepted(node)}") from error

    def prefer(self, name: str, *entries: str) -> None:
        """Choose the first of these entries that the camera offers, if it has the node at all."""
        node = self.find(name)
        if node is not None and genapi.is_writable(node) and (offered := [e for e in entries if e in node.symbolics]):
            node.value = offered[0]

    def _nearest(self, name: str) -> str:
        features = [node.node for node_map in self._maps for node in node_map.nodes if node.node.is_feature()]
        known = {feature.name.lower(): feature.name for feature in features}
        close = difflib.get_close_matches(name.lower(), known, n=3, cutoff=0.7)
        return f"; did you mean {' or '.join(known[match] for match in close)}?" if close else ""


def configure(nodes: Nodes, settings: GenicamSettings) -> Geometry:
    """Set the camera up from whatever state its last user left it in."""
    nodes.prefer("GenDCStreamingMode", "Off")
    nodes.prefer("StreamBufferHandlingMode", "OldestFirst")
    _set_trigger(nodes, settings)
    for table in settings.node_tables:
        for name, value in table.items():
            nodes.set(name, value)
    _set_trigger(nodes, settings)  # Again, because loading a user set undoes it.

    pixel_format = nodes.require("PixelFormat")
    if format_name(pixel_format.get_int_value()) not in FORMATS:
        usable = [
            entry.symbolic
            for entry in pixel_format.entries
            if genapi.is_available(entry) and format_name(entry.value) in FORMATS
        ]
        raise InputError(f"{pixel_format.value} cannot be decoded: set PixelFormat to one of {', '.join(usable)}")
    return Geometry(nodes.require("Width").value, nodes.require("Height").value, pixel_format.get_int_value())


def _set_trigger(nodes: Nodes, settings: GenicamSettings) -> None:
    nodes.prefer("AcquisitionMode", "Continuous")
    nodes.prefer("TriggerSelector", *FRAME_TRIGGERS)
    nodes.prefer("TriggerMode", "Off")
    if settings.trigger == "free":
        return
    if nodes.find("TriggerMode") is None:
        raise InputError(f'this camera cannot take a {settings.trigger} trigger: set trigger = "free"')
    # Some cameras take a source only while the trigger is off, and others only while it is on.
    source = "Software" if settings.trigger == "software" else settings.trigger_source
    nodes.prefer("TriggerSource", source)
    nodes.set("TriggerMode", "On")
    nodes.set("TriggerSource", source)


def _is_of_kind(node: Any, value: NodeValue) -> bool:
    if isinstance(node, genapi.IEnumeration):
        return value in node.symbolics
    if isinstance(node, genapi.IBoolean | genapi.ICommand):
        return isinstance(value, bool)
    if isinstance(node, genapi.IInteger | genapi.IFloat):
        if isinstance(value, bool | str) or not node.min <= value <= node.max:
            return False
        return isinstance(node, genapi.IFloat) or value == int(value)
    return isinstance(node, genapi.IString) and isinstance(value, str)


def _accepted(node: Any) -> str:
    if isinstance(node, genapi.IEnumeration):
        return "one of " + ", ".join(node.symbolics)
    if isinstance(node, genapi.IBoolean):
        return "true or false"
    if isinstance(node, genapi.ICommand):
        return "true, to run it"
    if isinstance(node, genapi.IInteger):
        steps = f" in steps of {node.inc}" if node.inc > 1 else ""
        return f"a whole number from {node.min} to {node.max}{steps}"
    if isinstance(node, genapi.IFloat):
        return f"a number from {node.min:.10g} to {node.max:.10g} {node.unit}".rstrip()
    if isinstance(node, genapi.IString):
        return f"text of up to {node.max_length} characters"
    return "no value that a station file can give"


def _as_toml(value: NodeValue) -> str:
    return str(value).lower() if isinstance(value, bool) else repr(value)
