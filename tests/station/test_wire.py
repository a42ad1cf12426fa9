import sys
from types import SimpleNamespace

import numpy as np
import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st

from lineglass.station import wire
from lineglass.station.mailbox import Mailbox
from lineglass.station.messages import Message, Picture, Stop
from tests.station.test_judge import taken

JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["frame", "taken", "findings"]), inner),
)


@pytest.mark.parametrize("platform", [sys.platform, "win32"])
def test_pixels_cross_a_real_socket_and_another_stations_message_does_not(monkeypatch, platform):
    monkeypatch.setattr(wire, "sys", SimpleNamespace(platform=platform))
    receiver, friend, stranger = Mailbox("one"), Mailbox("one"), Mailbox("other")
    pixels = np.arange(60_000, dtype=np.uint16).reshape(100, 200, 3)
    picture = Picture(taken=taken(0, 0), shape=pixels.shape, dtype="uint16")
    for sender in (friend, stranger):
        sender.learn({"receiver": receiver.address})
    assert friend.send("receiver", picture, pixels)
    message, payload = receiver.receive(60)
    assert message == picture
    assert np.array_equal(wire.pixels_of(message, payload), pixels)
    assert stranger.send("receiver", Stop())
    assert receiver.inbox.poll(60_000)
    assert receiver.receive(0) is None
    assert not friend.send("nobody", Stop())
    for mailbox in (receiver, friend, stranger):
        mailbox.close()


@given(st.sampled_from([*Message.kinds, b"?"]), st.binary() | JSON.map(zmq.utils.jsonapi.dumps), st.integers(0, 3))
def test_any_bytes_give_a_message_of_the_named_kind_or_nothing(kind, body, count):
    letter = wire.unpack("s", [zmq.Frame(part) for part in [b"s\n%s\n%s" % (kind, body), b"", b""][:count]])
    assert letter is None or type(letter.message) is Message.kinds[kind]
