import pickle
from io import BytesIO

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from iriscap import BadInput, Duplicate, Reason, Retry, compare, encode, encode_eyes
from iriscap.formats import pixels
from iriscap.iris import analyse_eyes
from tests.access.visitors import enrol, example, picture, two_eyes


def png(image):
    return pixels.encode(image, "PNG", compress_level=1)


def test_bytes_files_and_pillow_images_are_sources(register):
    register.enrol("visitor-1", BytesIO(png(picture(1))))
    for source in (png(picture(1, 1)), BytesIO(png(picture(1, 1))), Image.fromarray(picture(1, 1))):
        assert register.identify(source) and register.identify([source])


def test_a_picture_with_two_eyes_gives_both(register):
    right, left = analyse_eyes(two_eyes(1))
    assert left.eye.iris.x - right.eye.iris.x == pytest.approx(1000, abs=60)
    assert left.mask.shape == two_eyes(1).shape and left.mask[:, 1000:].sum() == left.mask.sum() > 0
    assert compare(encode_eyes(two_eyes(1))[0], encode(picture(1, 1, "right")))

    assert register.enrol("visitor-1", [two_eyes(1, shot) for shot in range(2)]).eyes == 2
    assert register.identify(picture(1, 3)) and register.identify(picture(1, 3, "right"))
    with pytest.raises(BadInput, match="shows both eyes"):
        register.enrol("visitor-2", left=two_eyes(2))


def test_eyes_too_far_apart_for_one_face_are_not_enrolled(register):
    with pytest.raises(Retry) as refusal:
        register.enrol("visitor-1", two_eyes(1, other=2, apart=2200))
    assert refusal.value.reason is Reason.TWO_PEOPLE


def test_a_duplicate_carries_the_other_name(register):
    enrol(register, 1)
    with pytest.raises(Duplicate) as refusal:
        register.enrol("again", picture(1, 3))
    assert pickle.loads(pickle.dumps(refusal.value)).name == "visitor-1"


def test_the_manuals_service(tmp_path, monkeypatch):
    def started():
        exec(example("storage.md"), program := {})
        return TestClient(program["app"])

    def enrolled(name, *images):
        return client.post(f"/people/{name}", files=[("images", each) for each in images])

    def identified(image):
        return client.post("/identify", files={"image": png(image)}).json()["name"]

    monkeypatch.chdir(tmp_path)
    client, name = started(), "o'brien; --"
    assert enrolled(name, png(two_eyes(1))).json() == {"eyes": 2}
    assert enrolled("again", png(picture(1, 1))).status_code == 409
    assert enrolled("mixed", png(picture(2)), png(picture(3))).status_code == 422
    assert enrolled("text", b"no image").status_code == 400
    client = started()
    assert (identified(two_eyes(1, 3)), identified(picture(2))) == (name, None)
    client.delete(f"/people/{name}")
    assert identified(picture(1, 3)) is None
    client = started()
    assert identified(picture(1, 3)) is None
