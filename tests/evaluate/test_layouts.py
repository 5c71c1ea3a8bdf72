import numpy as np
import pytest

from iriscap.errors import BadInput
from iriscap.evaluate import layouts
from iriscap.evaluate.layouts import find_samples
from iriscap.formats import pixels

PNG = pixels.encode(np.zeros((2, 2), np.uint8), "PNG")


def lay_out(folder, names, content=PNG):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def grouped(samples, key):
    labels = {getattr(sample, key) for sample in samples}
    return sorted(sorted(each.name for each in samples if getattr(each, key) == label) for label in labels)


# Two shots of one eye, that person's other eye, and another person.
@pytest.mark.parametrize(
    "names",
    [
        "001-L/1.png 001-L/2.png 001-R/1.png 002-L/1.png",
        "visitor_left/a visitor_left/b visitor_right/a other/a",
        "001/L/S1001L01.jpg 001/L/S1001L02.jpg 001/R/S1001R01.jpg 002/L/S1002L01.jpg",
        "S2001L01.jpg S2001L02.jpg S2001R01.jpg S2002L01.jpg",
        "01/1L/S3011L01.jpg 01/1L/S3011L02.jpg 01/1R/S3011R01.jpg 02/1L/S3021L01.jpg",
        "001/01_L.bmp 001/02_L.bmp 001/06_R.bmp 002/01_L.bmp",
        "1/left/abcl1.bmp 1/left/abcl2.bmp 1/right/abcr1.bmp 2/left/defl1.bmp",
        "010101.bmp 010102.bmp 010201.bmp 1000101.bmp",
        "all/set/1/L/1.BMP all/set/1/L/2.BMP all/set/1/R/1.BMP all/set/2/L/1.BMP",
    ],
    ids=["plain", "words", "CASIA", "CASIA flat", "CASIA Twins", "IIT Delhi", "MMU", "MMU 2", "wrapped"],
)
def test_two_eyes_are_two_identities_of_one_subject(tmp_path, names):
    first, second, other_eye, stranger = names.split()
    lay_out(tmp_path, names.split())
    samples = find_samples(tmp_path)
    assert grouped(samples, "identity") == sorted([[first, second], [other_eye], [stranger]])
    assert grouped(samples, "subject") == sorted([[first, second, other_eye], [stranger]])


@pytest.mark.parametrize(
    ("names", "sided"),
    [
        ("001/1/001_1_1.bmp 001/2/001_2_1.bmp 002/1/002_1_1.bmp", True),
        ("001_1_1.bmp 001_2_1.bmp 002_1_1.bmp", True),
        ("visitor/normal1.png visitor/visitor2.png visitol/1.png", True),
        ("000/left.jpg 000/right.jpg 001/left.jpg", False),
        ("000_left_ear.jpg 000_right_ear.jpg 001_left_ear.jpg", False),
    ],
)
def test_sessions_and_poses_are_one_identity(tmp_path, names, sided):
    first, second, stranger = names.split()
    lay_out(tmp_path, names.split())
    samples = find_samples(tmp_path, sided=sided)
    assert (
        grouped(samples, "identity") == grouped(samples, "subject") == sorted([[first, second], [stranger]])
    )


def test_strays_are_ignored_and_a_damaged_image_is_not(tmp_path):
    lay_out(tmp_path, ["a/1.png", "b/1.png"])
    lay_out(tmp_path, ["a/2.png"], b"")
    lay_out(
        tmp_path, ["logo.png", "a/._1.png", ".cache/1.png", "__MACOSX/a/1.png", "Normalized_Images/a_1.bmp"]
    )
    lay_out(tmp_path, ["a/Thumbs.db", "README.txt", "docs/licence"], b"text")
    (tmp_path / "b/loop").symlink_to(tmp_path)
    assert [sample.name for sample in find_samples(tmp_path)] == ["a/1.png", "a/2.png", "b/1.png"]


@pytest.mark.parametrize("names", ["", "a/1.png a/2.png", "a/1.png b/1.png"])
def test_a_folder_without_both_kinds_of_pair_is_refused(tmp_path, names):
    lay_out(tmp_path, names.split())
    with pytest.raises(BadInput, match="a folder per identity"):
        find_samples(tmp_path)


def test_too_many_images_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(layouts, "MAX_IMAGES", 2)
    lay_out(tmp_path, ["a/1.png", "a/2.png", "b/1.png"])
    with pytest.raises(BadInput, match="limit of 2 images"):
        find_samples(tmp_path)
