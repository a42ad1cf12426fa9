import io
import json
import pickle
import zipfile

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from lineglass.defects.inspector import DefectInspector
from lineglass.defects.model import ARRAYS, HEADER, parse_model, read_model, write_model
from lineglass_drivers.errors import InputError
from tests.defects.products import tablet
from tests.defects.taught import taught


def rewritten(change, model=None):
    """A model's file, after `change(header, arrays)`."""
    with zipfile.ZipFile(io.BytesIO((model or taught("tablet").model).to_bytes())) as archive:
        header, arrays = json.loads(archive.read(HEADER)), safetensors.numpy.load(archive.read(ARRAYS))
    change(header, arrays)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(HEADER, json.dumps(header))
        archive.writestr(ARRAYS, safetensors.numpy.save(arrays))
    return buffer.getvalue()


def saved(save, array):
    buffer = io.BytesIO()
    save(buffer, array)
    return buffer.getvalue()


def with_negative_weights(header, arrays):
    name = header["model"]["classifier"]["first"]["network"]["weights"][1]
    arrays[name] = -arrays[name]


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
        (lambda _, arrays: arrays.pop("array3"), "corrupt"),
        (lambda _, arrays: arrays.update(array0=np.full(3, np.nan)), "corrupt"),
        (lambda _, arrays: arrays.update(array0=np.arange(3)), "corrupt"),
        (lambda _, arrays: arrays.update(array0=np.full(3, 1e300)), "corrupt"),
        (with_negative_weights, "corrupt"),
    ],
)
def test_a_changed_file_is_refused_with_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        parse_model(rewritten(change), "x.model")


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.update(backbone=None),
        lambda model: model["backbone"]["blocks"].pop(3),
        lambda model: model["backbone"]["stem"].update(stride=1),
        lambda model: model["backbone"]["stem"].update(weights="array0"),
        lambda model: model["classifier"].update(first=model["classifier"]["later"]),
        lambda model: model["classifier"]["later"]["resemblance"].update(prototypes="array0"),
    ],
)
def test_close_ups_that_could_not_be_judged_are_refused(change):
    data = rewritten(lambda header, _: change(header["model"]), taught("cloth", close_ups=True).model)
    with pytest.raises(InputError, match="corrupt"):
        parse_model(data, "x.model")


@pytest.mark.parametrize("claim", [[3, 3], [99999999999999], [10**20], [-1]])
def test_an_array_that_claims_another_size_is_refused(claim):
    index = json.dumps({"array0": {"dtype": "F32", "shape": claim, "data_offsets": [0, 12]}}).encode()
    with zipfile.ZipFile(io.BytesIO(taught("tablet").model.to_bytes())) as old:
        header, buffer = old.read(HEADER), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as new:
        new.writestr(HEADER, header)
        new.writestr(ARRAYS, len(index).to_bytes(8, "little") + index + bytes(12))
    with pytest.raises(InputError, match="corrupt"):
        parse_model(buffer.getvalue(), "x.model")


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
