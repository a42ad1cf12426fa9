import cv2
import numpy as np
import pytest

from lineglass.defects.inspector import DefectInspector
from lineglass.defects.part import learn_belt
from lineglass.defects.scene import make_scene
from lineglass.defects.screening import appearance_of, learn_screen
from lineglass.defects.sharpness import DIRECTIONS, WAVELENGTHS_PX, measure_detail
from lineglass.defects.view import make_view
from lineglass_drivers.images import read_image
from lineglass_drivers.reasons import Reason
from tests.defects.products import PRODUCTS, cloth, tablet
from tests.defects.taught import taught


def noisy(image, sigma):
    return np.clip(image + np.random.default_rng(0).normal(0, sigma, image.shape), 0, 255).round().astype(np.uint8)


def defocused(image, sigma=6):
    return cv2.GaussianBlur(image, (0, 0), sigma)


def compressed(image):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_UNCHANGED)


def left_half_from(other, image):
    return np.hstack([other[:, : image.shape[1] // 2], image[:, image.shape[1] // 2 :]])


BLURS = {
    "defocus and noise": lambda image: noisy(defocused(image), 3),
    "defocus and compressed noise": lambda image: compressed(noisy(defocused(image), 6)),
    "motion across": lambda image: noisy(cv2.blur(image, (15, 1)), 3),
    "motion down": lambda image: noisy(cv2.blur(image, (1, 15)), 3),
    "motion aslant": lambda image: noisy(cv2.filter2D(image, -1, np.eye(11) / 11), 2),
}
SPOILS = BLURS | {
    "dim and noisy": lambda image: noisy(0.6 * image, 8),
    "haze": lambda image: noisy(0.35 * image + 0.65 * image.mean(), 1),
    "slight haze": lambda image: noisy(0.6 * image + 0.4 * image.mean(), 1),
    "half black": lambda image: left_half_from(0 * image, image),
    "half smeared": lambda image: left_half_from(defocused(image), image),
}


def appearance(image):
    view = make_view(image, 1)
    return appearance_of(make_scene(view, [], view.all_cells), [])


@pytest.mark.parametrize("direction", range(DIRECTIONS))
def test_a_wave_shows_in_its_own_band_and_noise_in_none(direction):
    rows, columns = np.indices((200, 300))
    angle = direction * np.pi / DIRECTIONS
    wave = 0.02 * np.sin(2 * np.pi * (columns * np.cos(angle) + rows * np.sin(angle)) / WAVELENGTHS_PX[0])
    clean, grainy = (
        measure_detail(np.float32(wave + np.random.default_rng(0).normal(0.5, sigma, wave.shape)))
        for sigma in (0, 0.05)
    )
    assert clean.bands.argmax() == grainy.bands.argmax() == direction
    assert grainy.bands[direction] == pytest.approx(clean.bands[direction], rel=0.05)
    assert grainy.bands[(direction + DIRECTIONS // 2) % DIRECTIONS] < 0.02
    assert grainy.noise == pytest.approx(0.05, rel=0.05)


@pytest.mark.parametrize("name", ["cloth", "tablet"])
@pytest.mark.parametrize("spoil", SPOILS)
def test_a_defective_part_is_not_accepted_when_its_defect_fades(name, spoil):
    inspect = DefectInspector(taught(name).model).inspect
    assert {inspect(SPOILS[spoil](PRODUCTS[name](seed, True)[0])).verdict for seed in range(2000, 2005)} == {"reject"}


def test_blur_is_caught_on_real_tiles_of_every_exposure(shared):
    folder = shared / "data" / "tiles"
    screen = learn_screen([appearance(read_image(path)) for path in sorted(folder.glob("teach/good/*"))[::2]])
    for image in map(read_image, sorted(folder.glob("check/good/*"))[::10]):
        assert screen.fault(appearance(image)) is None
        for name, blur in BLURS.items():
            assert screen.fault(appearance(blur(image))).reason == Reason.BAD_IMAGE, name


def test_a_slight_haze_is_caught_on_most_real_tiles_though_their_edges_vary_widely(shared):
    folder = shared / "data" / "tiles"
    screen = learn_screen([appearance(read_image(path)) for path in sorted(folder.glob("teach/good/*"))[::2]])
    hazy = [noisy(0.55 * image + 0.45 * image.mean(), 0) for image in map(read_image, folder.glob("check/crack/*"))]
    assert np.mean([screen.fault(appearance(image)) is not None for image in hazy]) > 0.5


@pytest.mark.parametrize("spoil", [np.zeros_like, lambda image: image | 255, BLURS["motion down"]])
def test_a_spoilt_frame_among_the_good_ones_does_not_loosen_the_limits(spoil):
    good, spoilt = [appearance(cloth(seed, False)[0]) for seed in range(12)], appearance(spoil(cloth(99, False)[0]))
    screen = learn_screen([*good, spoilt])
    assert screen.fault(spoilt).reason == Reason.BAD_IMAGE
    assert not any(map(screen.fault, good))


@pytest.mark.parametrize("stray", [tablet(0, False, [])[0], 0 * tablet(0, False)[0]], ids=["empty", "black"])
def test_a_frame_without_a_part_among_the_good_ones_does_not_spoil_the_belt(stray):
    belt = learn_belt([make_view(image, 1).cells for image in [stray, *(tablet(seed, False)[0] for seed in range(30))]])
    assert belt.light.min_brightness > 0.2


def test_a_product_with_no_detail_above_the_noise_is_not_rejected_for_it():
    shading = np.linspace(100, 160, 120) + np.random.default_rng(0).normal(0, 3, (60, 120, 120))
    plain = [appearance(image) for image in shading.astype(np.uint8)]
    assert not any(map(learn_screen(plain[:20]).fault, plain[20:]))
