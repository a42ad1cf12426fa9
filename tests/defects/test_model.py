import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineglass.defects.inspector import DefectInspector
from lineglass.defects.model import HEADER, parse_model, read_model, write_model
from lineglass_drivers.errors import InputError
from tests.defects.products import tablet
from tests.defects.taught import taught


def rewritten(change):
    """The tablet model's file, after `change(header, members)`."""
    with zipfile.ZipFile(io.BytesIO(taught("tablet").model.to_bytes())) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(members[HEADER])
    change(header, members)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in (members | {HEADER: json.dumps(header)}).items():
            archive.writestr(name, data)
    return buffer.getvalue()


def saved(save, array):
    buffer = io.BytesIO()
    save(buffer, array)
    return buffer.getvalue()


def with_array_header(text):
    header = text.encode()
    member = b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header + bytes(12)
    return lambda _, members: members.update({"array0.npy": member})


def with_negative_weights(header, members):
    name = header["model"]["classifier"]["first"]["network"]["weights"][1] + ".npy"
    members[name] = saved(np.save, -np.load(io.BytesIO(members[name])))


def test_a_model_comes_back_from_exactly_its_path_and_judges_alike(tmp_path):
    model, path, image = taught("tablet").model, tmp_path / "no suffix", tablet(2000, True)[0]
    path.write_text("the old model")
    write_model(model, path)
    assert list(tmp_path.iterdir()) == [path]
    assert read_model(path).to_bytes() == model.to_bytes()
    assert DefectInspector(read_model(path)).inspect(image) == DefectInspector(model).inspect(image)


@pytest.mark.parametrize("data", [b"", b"[defects]", pickle.dumps({}), saved(np.savez, np.zeros(3))])
def test_another_kind_of_file_is_named_as_such(data):
    with pytest.raises(InputError, match=r"x\.model: not a Lineglass defect model"):
        parse_model(data, "x.model")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda header, _: header.update(version=99), "version 99, newer"),
        (lambda header, _: header.update(kind="other"), "not a Lineglass defect model"),
        (lambda header, _: header["model"]["setup"].update(colour=False), "corrupt"),
        (lambda header, _: header["model"]["classifier"]["kinds"].append("more"), "corrupt"),
        (lambda _, members: members.pop("array3.npy"), "corrupt"),
        (lambda _, members: members.update({"array0.npy": saved(np.save, np.full(3, np.nan))}), "corrupt"),
        (lambda _, members: members.update({"array0.npy": saved(np.save, np.array([{}]))}), "corrupt"),
        (lambda _, members: members.update({"array0.npy": saved(np.save, np.full(3, 1e300))}), "corrupt"),
        (with_array_header("{'descr': '<f4', 'fortran_order': False, 'shape': ((3,"), "corrupt"),
        (with_array_header("{'descr': '<f4', 'fortran_order': False, 'shape': (99999999999999,)}"), "corrupt"),
        (with_array_header("{'descr': '<f4', 'fortran_order': False, 'shape': (99999999999999999999,)}"), "corrupt"),
        (with_negative_weights, "corrupt"),
    ],
)
def test_a_changed_file_is_refused_with_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        parse_model(rewritten(change), "x.model")


@given(st.floats(0, 0.999999), st.booleans())
def test_damage_anywhere_is_refused_or_harmless(place, truncate):
    data = taught("tablet").model.to_bytes()
    at = int(place**0.2 * len(data))
    damaged = data[:at] if truncate else data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :]
    try:
        assert parse_model(damaged, "x.model").to_bytes() == data
    except InputError as error:
        assert "x.model" in str(error)


@pytest.mark.parametrize("method", [8, 12, 14, 99])
def test_a_member_that_claims_another_compression_is_refused(method):
    data = bytearray(taught("tablet").model.to_bytes())
    data[data.rindex(b"PK\x01\x02") + 10] = method
    with pytest.raises(InputError, match="corrupt"):
        parse_model(bytes(data), "x.model")


def test_a_missing_file_or_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="absent"):
        read_model(tmp_path / "absent")
    with pytest.raises(InputError, match=r"absent.*cannot write"):
        write_model(taught("tablet").model, tmp_path / "absent" / "model")
