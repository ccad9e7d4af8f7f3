"""Folders of pictures and arrays."""

import numpy as np
import pytest
from PIL import Image

from c7xsim import InputError
from c7xsim.graph.ir import Input
from c7xsim.readers.frames import notes_on_pictures, read_frames
from c7xsim.targets.options import Options

SHAPE = (1, 3, 4, 6)
PLAIN = Options()


def read(folder, shape=SHAPE, normalisation=PLAIN, most=10, names=("x",), dtype="float32"):
    inputs = [Input(name, shape, dtype) for name in names]
    return read_frames(folder, inputs, dict.fromkeys(names, shape), normalisation, most)


def first(folder, **settings):
    return read(folder, **settings).values[0]["x"]


def test_a_picture_is_normalised_and_laid_out_as_the_network_takes_it(tmp_path):
    Image.new("RGBA", (30, 50), (10, 20, 30, 255)).save(tmp_path / "a.PNG")
    (tmp_path / "labels.txt").write_text("cat")
    (tmp_path / "._a.png").write_text("what macOS leaves behind")
    normalisation = Options(input_mean=(0, 10, 10), input_scale=(1, 1, 0.5))
    assert first(tmp_path, normalisation=normalisation).shape == SHAPE
    assert first(tmp_path, normalisation=normalisation)[0, :, 0, 0].tolist() == [10, 10, 10]
    assert first(tmp_path, normalisation=Options(reverse_channels=True))[0, :, 0, 0].tolist() == [30, 20, 10]
    assert first(tmp_path, shape=(2, 4, 6, 3))[1, 0, 0].tolist() == [10, 20, 30]
    assert first(tmp_path, shape=(1, 1, 4, 6))[0, :, 0, 0].tolist() == [18]
    assert first(tmp_path, normalisation=normalisation, dtype="uint8")[0, :, 0, 0].tolist() == [10, 20, 30]


def test_a_picture_is_turned_upright_and_stretched_so_that_its_edges_stay(tmp_path):
    rows = np.repeat(np.arange(12, dtype=np.uint8)[:, None], 4, axis=1)
    orientation = Image.Exif()
    orientation[0x0112] = 8
    Image.fromarray(rows).save(tmp_path / "a.png", exif=orientation)
    assert first(tmp_path, shape=(1, 1, 4, 6))[0, 0, 0] == pytest.approx([0.5, 2.5, 4.5, 6.5, 8.5, 10.5], abs=0.5)
    for shape, is_said in (((1, 1, 4, 6), True), ((1, 1, 2, 6), False)):
        assert any("stretched" in note for note in notes_on_pictures(read(tmp_path, shape), PLAIN)) == is_said


def test_a_large_folder_is_sampled_evenly(tmp_path):
    for index in range(9):
        np.save(tmp_path / f"{index}.npy", np.full(SHAPE[1:], index + 0.5))
    frames = read(tmp_path, most=3)
    assert [frame["x"].max() for frame in frames.values] == [0.5, 3.5, 6.5]
    assert (frames.skipped, frames.values[0]["x"].dtype, frames.pixel_inputs) == (6, np.float32, frozenset())


def test_arrays_of_whole_numbers_count_as_pixels(tmp_path):
    np.save(tmp_path / "a.npy", np.full(SHAPE, 200.0))
    assert read(tmp_path).pixel_inputs == {"x"}


@pytest.mark.parametrize("pattern", ["{name}/{index}.npy", "{name}_{index}.npy", "frame{index}.{name}.npy"])
def test_each_of_several_inputs_has_its_own_files(tmp_path, pattern):
    for offset, name in enumerate(("image", "image_right")):
        for index in range(2):
            path = tmp_path / pattern.format(name=name, index=index)
            path.parent.mkdir(exist_ok=True)
            np.save(path, np.full(SHAPE, 10 * offset + index))
    frames = read(tmp_path, names=("image", "image_right"))
    assert [(frame["image"].max(), frame["image_right"].max()) for frame in frames.values] == [(0, 10), (1, 11)]
    path.unlink()
    with pytest.raises(InputError, match="2 files for image, 1 file for image_right"):
        read(tmp_path, names=("image", "image_right"))


def truncated_picture(path):
    Image.effect_noise((64, 64), 50).save(path)
    path.write_bytes(path.read_bytes()[:300])


@pytest.mark.parametrize(
    ("name", "write", "words"),
    [
        ("a.jpg", lambda path: path.write_text("no picture"), "cannot be read as a picture"),
        ("a.png", truncated_picture, "cannot be read as a picture"),
        ("a.png", lambda path: Image.new("I;16", (8, 8)).save(path), "more than 8 bits"),
        ("a.npy", lambda path: path.write_bytes(b""), "cannot be read as an array"),
        ("a.npy", lambda path: np.save(path, np.array([{}])), "cannot be read as an array"),
        ("a.npy", lambda path: np.save(path, np.zeros((4, 6, 3))), "4x6x3, and the input x takes 1x3x4x6"),
        ("a.npy", lambda path: np.save(path, np.full(SHAPE, "a")), "not real numbers"),
        ("a.npy", lambda path: np.save(path, np.full(SHAPE, np.nan)), "not finite"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, write, words):
    write(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}: .*{words}"):
        read(tmp_path)


def test_other_faults_are_refused_clearly(tmp_path):
    with pytest.raises(InputError, match="missing is not a folder"):
        read(tmp_path / "missing")
    with pytest.raises(InputError, match="holds no pictures"):
        read(tmp_path)
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="1x16000, which is no grey or colour picture"):
        read(tmp_path, shape=(1, 16000))
    with pytest.raises(InputError, match="`mean`: there are 2 values"):
        read(tmp_path, normalisation=Options(input_mean=(1, 2)))
