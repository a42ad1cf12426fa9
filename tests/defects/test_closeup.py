import cv2
import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import maximum_filter
from scipy.signal import correlate

from lineglass.defects.backbone import Convolution
from lineglass.defects.closeup import CLOSEUP_SIZE, MIRRORS, SIDE, cut_patch
from lineglass.defects.inspector import DefectInspector
from lineglass.defects.labels import read_labelled_folder
from lineglass.defects.model import parse_model
from lineglass.defects.pretrained import FILE, REPOSITORY, download, load_backbone
from lineglass.defects.recipe import MAX_ROUNDS, DefectRecipe
from lineglass.defects.resemblance import MAX_PROTOTYPES, learn_resemblance
from lineglass.defects.teach import teach
from lineglass.defects.view import make_view
from lineglass_drivers.errors import InputError
from lineglass_drivers.images import read_image
from tests.defects.products import cloth
from tests.defects.taught import backbone, taught


def correlated(planes, kernels, stride):
    """(inputs, rows, columns) by (outputs, inputs, side, side), as the published weights are laid out."""
    reach = kernels.shape[-1] // 2
    padded = np.pad(planes, ((0, 0), (reach, reach), (reach, reach)))
    return np.array([correlate(padded, kernel, "valid")[0, ::stride, ::stride] for kernel in kernels])


@given(st.integers(1, 9), st.integers(1, 9), st.sampled_from([1, 3, 7]), st.sampled_from([1, 2]))
def test_a_convolution_agrees_with_scipy(rows, columns, side, stride):
    rng = np.random.default_rng(0)
    planes, biases = rng.standard_normal((rows, columns, 2), np.float32), np.float32([1, -2, 3])
    convolution = Convolution(weights=rng.normal(size=(side, side, 2, 3)), biases=biases, stride=stride)
    expected = correlated(planes.transpose(2, 0, 1), convolution.weights.transpose(3, 2, 0, 1), stride)
    assert convolution(planes) == pytest.approx(expected.transpose(1, 2, 0) + biases, abs=1e-4)


def test_the_backbone_is_the_front_of_the_published_network():
    ours, tensors = backbone(), safetensors.numpy.load_file(download())

    def layer(planes, name, norm, stride=1):
        value = {
            key: tensors[f"{norm}.{key}"][:, None, None] for key in ("running_mean", "running_var", "weight", "bias")
        }
        centred = correlated(planes, tensors[f"{name}.weight"], stride) - value["running_mean"]
        return centred / np.sqrt(value["running_var"] + 1e-5) * value["weight"] + value["bias"]

    patch = np.random.default_rng(0).standard_normal((17, 17, 3), np.float32)
    planes = maximum_filter(layer(patch.transpose(2, 0, 1), "conv1", "bn1", 2).clip(0), (1, 3, 3))[:, ::2, ::2]
    for name in "1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "2.3":
        block, stride, path = f"layer{name}", 2 if name == "2.0" else 1, planes
        path = layer(path, f"{block}.conv1", f"{block}.bn1").clip(0)
        path = layer(path, f"{block}.conv2", f"{block}.bn2", stride).clip(0)
        if name.endswith(".0"):
            planes = layer(planes, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        planes = (planes + layer(path, f"{block}.conv3", f"{block}.bn3")).clip(0)
    assert np.linalg.norm(ours(patch) - planes.transpose(1, 2, 0)) < 0.01 * np.linalg.norm(planes)


@pytest.mark.parametrize("data", [b"", b"<html>", safetensors.numpy.save({"conv1.weight": np.zeros(3, np.float32)})])
def test_another_file_is_refused_as_the_backbone(tmp_path, data):
    (tmp_path / "other").write_bytes(data)
    with pytest.raises(InputError, match=f"other: expected the {FILE} of {REPOSITORY}"):
        load_backbone(tmp_path / "other")


@pytest.mark.parametrize("attempt", range(MAX_ROUNDS - 1))
@pytest.mark.parametrize(("radius", "reduction"), [(4, 1), (60, 1), (12, 3.3)])
def test_a_patch_has_its_region_in_the_middle_and_its_colours_in_rgb_order(attempt, radius, reduction):
    image, centre = np.full((400, 500, 3), 100, np.uint8), (301, 172)
    cv2.circle(image, centre, radius, (100, 100, 250), -1)
    red, green, _ = cv2.split(cut_patch(make_view(image, reduction), np.add(centre, [[-radius], [radius]]), attempt))
    assert np.argwhere(red - green > 1).mean(0) == pytest.approx([SIDE // 2] * 2, abs=0.5)


def test_each_round_sees_another_mirror_image_whatever_the_exposure():
    image, outline = cloth(0, False)[0], np.array([[90.0, 80], [100, 95]])
    first = cut_patch(make_view(image, 1), outline, 0)
    assert len(set(MIRRORS)) == MAX_ROUNDS - 1
    for attempt, (across, down) in enumerate(MIRRORS):
        dimmed = cut_patch(make_view(image.astype(np.uint16) * 200, 1), outline, attempt)
        assert dimmed == pytest.approx(first[::down, ::across], abs=0.06)


@settings(max_examples=30)
@given(st.integers(16, 900), st.integers(16, 900), st.lists(st.floats(0, 1), min_size=4, max_size=4))
def test_a_region_anywhere_in_a_black_frame_gives_a_whole_patch(rows, columns, shares):
    outline = np.reshape(shares, (2, 2)) * (columns - 1, rows - 1)
    assert np.array_equal(
        cut_patch(make_view(np.zeros((rows, columns), np.uint8), 1), outline, 0), np.zeros((SIDE, SIDE, 3))
    )


def test_resemblance_tells_the_classes_apart_with_a_bounded_number_of_prototypes():
    rng, count = np.random.default_rng(0), MAX_PROTOTYPES + 500
    defective = rng.random(count) < 0.3
    closeups = rng.standard_normal((count, CLOSEUP_SIZE), np.float32)
    closeups[defective, :40] += 1
    resemblance = learn_resemblance(closeups[200:], defective[200:])
    assert len(resemblance.prototypes) == MAX_PROTOTYPES
    assert np.mean((resemblance.log_odds(closeups[:200]) > 0) == defective[:200]) > 0.95


def faded(seed):
    """A flaw at half its contrast, of which the first round is often unsure."""
    return cv2.addWeighted(cloth(seed, True)[0], 0.5, cloth(seed, False)[0], 0.5, 0)


def test_a_model_with_close_ups_judges_alike_from_its_file_in_any_round():
    model = taught("cloth", close_ups=True).model
    stored, recipe = parse_model(model.to_bytes(), "m"), DefectRecipe(rounds=MAX_ROUNDS)
    findings = [DefectInspector(model, recipe).inspect(faded(seed)) for seed in range(2000, 2020)]
    assert findings == [DefectInspector(stored, recipe).inspect(faded(seed)) for seed in range(2000, 2020)]
    assert any(region.round > 2 for each in findings for region in each.regions)


def test_close_ups_do_not_acquit_a_soft_blot_on_a_real_tile(shared):
    images = read_labelled_folder(shared / "data/tiles/teach")
    inspect = DefectInspector(teach(images[::6], backbone=backbone()).model).inspect
    for path in sorted((shared / "data/tiles/check/good").iterdir())[::16]:
        tile = read_image(path)
        blot = cv2.circle(np.ones(tile.shape, np.float32), (tile.shape[1] // 2, tile.shape[0] // 2), 28, 0.55, -1)
        assert inspect(np.uint8(tile * cv2.GaussianBlur(blot, (0, 0), 2.5))).verdict == "reject", path.name


def test_close_ups_pass_unseen_good_parts_and_reject_unseen_defects():
    inspect = DefectInspector(taught("cloth", close_ups=True).model).inspect
    assert sum(inspect(cloth(seed, False)[0]).verdict == "accept" for seed in range(1000, 1040)) >= 36
    assert sum(inspect(cloth(seed, True)[0]).verdict == "reject" for seed in range(2000, 2040)) >= 38
