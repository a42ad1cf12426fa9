from contextlib import closing

import pytest

from tests.station.rig import Plc


@pytest.fixture
def plc():
    with closing(Plc()) as plc:
        yield plc
