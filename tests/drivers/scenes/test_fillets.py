import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lineglass_drivers.images import read_image
from lineglass_drivers.scenes.fillets import render_fillet, write_teaching_folder


@given(st.integers(0, 2**32), st.booleans(), st.tuples(st.integers(64, 700), st.integers(64, 700)))
def test_a_scene_has_one_whole_part_and_bones_only_if_defective(seed, defective, size):
    scene = render_fillet(seed, defective=defective, size=size)
    assert scene.image.shape == (size[1], size[0], 3)
    assert scene.mask.any() == defective
    assert scene.part.any()
    assert scene.part[1:-1, 1:-1].sum() == scene.part.sum()
    assert not ((scene.mask | scene.shadows | scene.edges) & ~scene.part).any()


def test_a_seed_gives_the_same_picture():
    first, again, other = (render_fillet(seed, defective=True).image for seed in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_darkness_alone_does_not_tell_bones_from_shadows_and_some_bones_touch_the_edge():
    bones, shadows, at_edge = [], [], 0
    for seed in range(30):
        scene = render_fillet(seed, defective=True)
        grey = cv2.cvtColor(scene.image, cv2.COLOR_BGR2GRAY)
        bones.append(grey[scene.mask].mean() / np.median(grey[scene.part]))
        shadows.append(grey[scene.shadows].min() / np.median(grey[scene.part]))
        at_edge += (cv2.dilate(scene.mask.astype(np.uint8), None)[~scene.part]).any()
    assert np.median(shadows) < max(bones) < 0.8
    assert 4 <= at_edge <= 20


def test_the_teaching_folder_holds_the_scenes_and_their_masks(tmp_path):
    write_teaching_folder(tmp_path, [4, 5])
    files = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*"))
    assert files == ["fan_bone/000005.jpg", "good/000004.jpg", "masks/fan_bone/000005.png"]
    scene = render_fillet(5, defective=True)
    assert cv2.absdiff(read_image(tmp_path / files[0]), scene.image).mean() < 3
    assert np.array_equal(read_image(tmp_path / files[2]) > 0, scene.mask)
