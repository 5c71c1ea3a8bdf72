import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.ndimage import zoom
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from iriscap import ear
from iriscap.cli.main import app
from iriscap.errors import BadInput
from iriscap.formats.scans import read_scan
from iriscap.traits.ear.shape import finding, patches
from iriscap.traits.ear.shape.cutout import Ear
from iriscap.traits.ear.shape.finding import find_ear
from iriscap.traits.ear.shape.locate import locate
from iriscap.traits.ear.shape.views import heights
from tests.access.visitors import picture
from tests.traits import sculpted
from tools.rescans import Scanner


@cache
def gallery(method):
    return [ear.encode(sculpted.ear(seed), method) for seed in range(3)]


def whose(source, method="icp", **options):
    distances = ear.distances([ear.encode(source, method, **options)], gallery(method))[0]
    return np.flatnonzero(distances < ear.threshold(0.01, method=method)).tolist()


def posed(mesh, unit_mm):
    turned = Rotation.from_rotvec((1, -2, 0.5)).apply(mesh.vertices)
    return trimesh.Trimesh((turned + 300) / unit_mm, mesh.faces)


@pytest.mark.parametrize(
    ("suffix", "unit_mm"), [("ply", 1), ("obj", 10), ("stl", 25.4), ("glb", 1000), ("off", 1), ("xyz", 1000)]
)
def test_any_format_unit_and_pose(suffix, unit_mm, tmp_path):
    mesh = posed(sculpted.ear(1), unit_mm)
    (trimesh.PointCloud(mesh.sample(20_000)) if suffix == "xyz" else mesh).export(tmp_path / f"ear.{suffix}")
    assert whose(tmp_path / f"ear.{suffix}") == [1]


@pytest.mark.parametrize("method", ["icp", "surface-patch"])
def test_a_right_ear_and_a_rescan_with_hair_match(method):
    assert whose(sculpted.ear(2, "right"), method) == [2]
    cloud = Scanner().cloud(read_scan(sculpted.ear(0)), np.eye(4), 20, np.random.default_rng(0))
    assert whose(cloud, method) == [0]


def test_a_poor_fit_is_searched_for_again_and_must_then_be_better_than_a_nose(monkeypatch):
    def fitting(first, second):
        def search(points, thorough=False):
            return [replace(locate(points, thorough)[0], fit=second if thorough else first)]

        monkeypatch.setattr(finding, "locate", search)

    gallery("icp")
    fitting(0.07, 0.14)
    assert whose(sculpted.ear(1), unit_mm=1) == [1]
    fitting(0.07, 0.12)
    with pytest.raises(BadInput, match="no ear was found"):
        whose(sculpted.ear(1), unit_mm=1)


def test_patches_give_the_pose_by_themselves():
    found = find_ear(sculpted.ear(1))
    turn = Rotation.from_euler("z", 10, degrees=True).as_matrix()
    surface = (found.surface @ np.kron(np.eye(2), turn).T + (4, 0, 0, 0, 0, 0)).astype(np.float32)
    pose = patches.pose_between(patches.describe(found), patches.describe(Ear(surface, "left", 1, True, 1)))
    assert pose[:3] == pytest.approx(np.column_stack([turn, (4, 0, 0)]), abs=0.2)
    assert pose[:3, :3] == pytest.approx(turn, abs=0.02)


def test_a_whole_head_gives_its_left_ear_or_the_one_that_is_asked_for():
    head = posed(sculpted.head(0, 2), 1000)
    assert (whose(head), whose(head, side="right")) == ([0], [2])
    with pytest.raises(BadInput, match="no right ear"):
        ear.encode(sculpted.ear(0), "icp", side="right")


def test_depth_images_with_and_without_their_scale(tmp_path):
    above = np.pad(zoom(sculpted.heights(1), 2, order=1), 20, constant_values=np.nan)[::-1]
    Image.fromarray(np.nan_to_num(10 * (400 - above)).astype(np.uint16)).save(tmp_path / "depth.png")
    assert whose(tmp_path / "depth.png", pixel_mm=0.5) == whose(tmp_path / "depth.png") == [1]
    before_a_wall = np.pad(np.nan_to_num(400 - above, nan=2000), 150, constant_values=2000)
    assert whose(before_a_wall) == [1]
    bright_is_near = find_ear(above[:, ::-1] * 3 + 100)
    assert (bright_is_near.side, bright_is_near.measured) == ("right", False)

    x, y, z = (sculpted.ear(1).sample(200_000) - (0, 0, 300)).T
    metres = -heights(np.column_stack([500 * x / -z, 500 * y / -z, z]), 1, (240, 320))[::-1] / 1000
    np.save(tmp_path / "depth.npy", metres)
    assert whose(tmp_path / "depth.npy", focal_px=500) == [1]


def test_the_stored_file_is_whole_and_is_a_scan_itself():
    found = find_ear(sculpted.ear(1, "right"))
    stored = Ear.from_ply(found.to_ply())
    assert np.array_equal(stored.surface, found.surface) and stored.facts() == found.facts()
    assert find_ear(found.to_ply()).side == "right" and whose(found.to_ply()) == [1]


RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (trimesh.creation.icosphere(4, 70), "no ear was found"),
        (trimesh.creation.box((60, 90, 30)), "no ear was found|has 8 points"),
        (RANDOM.uniform(0, 60, (5000, 3)), "no ear was found"),
        (np.ones((1000, 3)), "no ear was found"),
        (np.full((60, 60), 500), "no ear was found"),
        (RANDOM.uniform(400, 420, (60, 60)), "no ear was found"),
        (np.full((1000, 3), np.nan), "has 0 points"),
        (np.zeros((50, 50, 3), np.uint8), "one channel"),
        (sculpted.ear(0).export(file_type="ply")[:5000], "damaged or cut off"),
        (b"no scan", "known format"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_no_ear_is_refused(source, message):
    with pytest.raises(BadInput, match=message):
        ear.encode(source, "icp")


def test_a_folder_is_evaluated_left_against_right_and_a_scan_is_drawn(tmp_path):
    for seed in range(2):
        (folder := tmp_path / "set" / f"visitor-{seed}").mkdir(parents=True)
        for side in ("left", "right"):
            sculpted.ear(seed, side).export(folder / f"{side}.ply")
    result = CliRunner().invoke(app, ["eval", str(folder.parent), "--method", "icp", "--json"])
    assert (json.loads(result.stdout)["genuine_pairs"], json.loads(result.stdout)["eer"]["value"]) == (2, 0)
    result = CliRunner().invoke(
        app, ["inspect", str(folder / "right.ply"), "-o", str(tmp_path / "a.png"), "--json"]
    )
    assert json.loads(result.stdout)["side"] == "right"
    assert np.asarray(Image.open(tmp_path / "a.png")).std() > 20


def test_a_scan_is_enrolled_compared_and_exported_and_admits_nobody(tmp_path, monkeypatch):
    def run(*words):
        return CliRunner().invoke(app, list(map(str, words)))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IRISCAP_HOME", str(tmp_path / "home"))
    Image.fromarray(picture(1, 0)).save("eye.png")
    for seed, side in ((1, "left"), (1, "right"), (2, "left")):
        sculpted.ear(seed, side).export(f"{seed}-{side}.stl")
    assert run("enrol", "visitor-1", "--from", "eye.png", "--ear", "1-left.stl").exit_code == 0
    alike = run("verify", "visitor-1", "--ear", "1-right.stl", "--method", "surface-patch")
    assert alike.exit_code == 0 and "nobody is admitted" in alike.stdout
    assert run("verify", "visitor-1", "--from", "eye.png", "--ear", "2-left.stl").exit_code == 1
    assert run("people", "export", "visitor-1", "-o", "record").exit_code == 0
    assert whose("record.ear-scan-1.ply") == [1]
