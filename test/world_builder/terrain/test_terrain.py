"""Heights are read back with trimesh or the ray kernel, and compared with a formula."""

import http.server
import json
import math
import subprocess
import threading

import numpy as np
import pyproj
import pytest
import trimesh
from PIL import Image

from built_worlds import contents, served_map
from gazebo_radiation import load_scene
from radiation_core.errors import InputError
from world_builder import build_terrain, read_site, write_world
from world_builder.terrain.ground import Ground, fill_holes

LATITUDE, LONGITUDE = 54.42, -3.5
X, Y = np.meshgrid(np.arange(-20, 20.1, 1.0), np.arange(15, -15.1, -1.0))
POINTS = np.column_stack([X.ravel(), Y.ravel(), (300 + 0.1 * X + 0.004 * Y**2 + 0.03 * Y).ravel()])


def hill(x, y):
    """Not symmetric in any way, and zero at the origin."""
    return 0.1 * x + 0.004 * y**2 + 0.03 * y


def surface(built, folder):
    write_world(built.site, folder / "out")
    vertices = trimesh.load(folder / "out/meshes/ground.obj", process=False).vertices
    return vertices[vertices[:, 2] > vertices[:, 2].min()]


def error(built, folder):
    x, y, z = surface(built, folder).T
    assert np.ptp(x) > 34 and np.ptp(y) > 24
    return np.abs(z - hill(x, y)).max()


def east_north(crs, x, y):
    """Metres from the site's middle along the geodesic, which no projection touches."""
    longitude, latitude = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)
    here = np.full(np.shape(x), LONGITUDE), np.full(np.shape(x), LATITUDE)
    bearing, _, distance = pyproj.Geod(ellps="WGS84").inv(*here, longitude, latitude)
    return distance * np.sin(np.radians(bearing)), distance * np.cos(np.radians(bearing))


def middle(crs):
    return pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(LONGITUDE, LATITUDE)


def geotiff(path, crs, pixel, unit=1.0, hole=False, band_unit=None):
    rasterio = pytest.importorskip("rasterio")
    x0, y0 = middle(crs)
    heights = (300 + hill(*east_north(crs, x0 + X * pixel[0], y0 + Y * pixel[1]))) / unit
    if hole:
        heights[10:13, 10:13] = -9999
    corner = rasterio.Affine(pixel[0], 0, x0 - 20.5 * pixel[0], 0, -pixel[1], y0 + 15.5 * pixel[1])
    with rasterio.open(path, "w", "GTiff", 41, 31, 1, crs, corner, "float64", -9999) as file:
        file.write(heights, 1)
        file.units = [band_unit]
    return path


@pytest.mark.parametrize(
    ("crs", "pixel"),
    [("EPSG:32630", (1, 1)), ("EPSG:4326", (1.6e-5, 0.9e-5)), ("EPSG:3857", (1.72, 1.72))],
)
def test_a_geotiff_keeps_its_true_size_north_and_place(crs, pixel, tmp_path):
    built = build_terrain(geotiff(tmp_path / "dem.tif", crs, pixel))

    assert error(built, tmp_path) < 0.01
    origin = built.site.origin
    assert (origin.latitude, origin.longitude) == pytest.approx((LATITUDE, LONGITUDE), abs=1e-7)
    assert origin.elevation == pytest.approx(300, abs=0.01)
    assert "<latitude_deg>54.4" in (tmp_path / "out/world.sdf").read_text()


@pytest.mark.parametrize(
    ("driver", "name"), [("GTiff", "site.dem"), ("GTiff", "site"), ("AAIGrid", "site.txt")]
)
def test_a_dem_is_known_by_its_content(driver, name, tmp_path):
    path = geotiff(tmp_path / "first.tif", "EPSG:32630", (1, 1))
    pytest.importorskip("rasterio.shutil").copy(path, tmp_path / name, driver=driver)

    assert error(build_terrain(tmp_path / name), tmp_path) < 0.01


def dem_in_degrees(path, crs, radii, longitude, latitude):
    """Pixels 1 m apart, on a body with these radii of curvature towards east and north."""
    rasterio = pytest.importorskip("rasterio")
    dx, dy = np.degrees([1 / (radii[0] * math.cos(math.radians(latitude))), 1 / radii[1]])
    corner = rasterio.Affine(dx, 0, longitude - 20.5 * dx, 0, -dy, latitude + 15.5 * dy)
    with rasterio.open(path, "w", "GTiff", 41, 31, 1, crs, corner, "float64") as file:
        file.write(300 + hill(X, Y), 1)
    return path


def test_a_dem_of_the_moon_keeps_its_size_and_has_no_place_on_earth(tmp_path):
    moon = "+proj=longlat +R=1737400"

    built = build_terrain(dem_in_degrees(tmp_path / "a.tif", moon, (1737400, 1737400), 23, 30))

    assert error(built, tmp_path) < 0.01 and built.site.origin is None


def test_a_dem_in_another_datum_asks_no_server(tmp_path, env):
    path = dem_in_degrees(tmp_path / "a.tif", "EPSG:4269", (6386976, 6361816), -105, 40)  # NAD83
    requests = []

    class Missing(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Missing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env["PROJ_NETWORK_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        env |= {"PROJ_NETWORK": "ON", "PROJ_USER_WRITABLE_DIRECTORY": str(tmp_path)}
        command = ["gzrad", "world", "terrain", path, "-o", tmp_path / "out"]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
        server.shutdown()

    assert (done.returncode, requests) == (0, []), done.stderr
    origin = read_site(tmp_path / "out").origin
    assert (origin.latitude, origin.longitude) == pytest.approx((40, -105), abs=2e-5)  # 2 m


def test_a_geotiffs_holes_are_filled_and_its_feet_are_converted(tmp_path):
    path = geotiff(tmp_path / "dem.tif", "EPSG:32630", (1, 1), 0.3048, hole=True, band_unit="ft")

    built = build_terrain(path)

    assert error(built, tmp_path) < 0.03
    assert "had no height, and was filled" in built.warnings[0]


def test_heights_with_no_unit_on_a_map_in_feet_are_not_guessed(tmp_path, write):
    crs = "+proj=tmerc +lat_0=54 +lon_0=-3 +datum=WGS84 +units=ft"
    path = geotiff(tmp_path / "dem.tif", crs, (3.28, 3.28), 0.3048)

    with pytest.raises(InputError, match="dem.tif: .* heights have no unit"):
        build_terrain(path)
    assert error(build_terrain(path, write("{version: 1, unit: ft}", "r.yaml")), tmp_path) < 0.01


@pytest.mark.parametrize(
    ("kind", "top", "within"), [(np.uint8, 255, 0.04), (np.uint16, 65535, 1e-3)]
)
@pytest.mark.parametrize("turned", [False, True])
def test_an_image_has_north_at_the_top_as_a_viewer_shows_it(
    kind, top, within, turned, tmp_path, write
):
    pixels, exif = np.rint((hill(X, Y) + 3) / 8 * top).astype(kind), Image.Exif()
    exif[0x0112] = 6 if turned else 1
    Image.fromarray(np.rot90(pixels) if turned else pixels).save(tmp_path / "a.png", exif=exif)

    built = build_terrain(tmp_path / "a.png", write("{version: 1, scale: 1, height: 8}", "r.yaml"))

    assert error(built, tmp_path) < within


def las(path, points, kinds, crs=None):
    laspy = pytest.importorskip("laspy")
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.scales, header.offsets = [1e-3] * 3, points[0]
    if crs:
        header.add_crs(pyproj.CRS(crs))
    data = laspy.LasData(header)
    data.x, data.y, data.z, data.classification = *points.T, kinds
    data.write(path)
    return path


@pytest.mark.parametrize("suffix", ["las", "laz"])
def test_a_survey_uses_its_ground_points_and_its_coordinate_system(suffix, tmp_path, write):
    rng = np.random.default_rng(0)
    x, y = (rng.uniform((-20, -15), (20, 15), (60_000, 2)) + middle("EPSG:32630")).T
    kinds = rng.choice([2, 5, 7], len(x))  # ground, trees, and noise below the ground
    z = 300 + hill(*east_north("EPSG:32630", x, y)) + np.select([kinds == 5, kinds == 7], [6, -9])
    path = las(tmp_path / f"a.{suffix}", np.column_stack([x, y, z]), kinds, "EPSG:32630")

    built = build_terrain(path, write("{version: 1, resolution: 1}", "r.yaml"))

    assert error(built, tmp_path) < 0.1  # A cell at the edge is half empty, on a slope of 1 in 6.
    assert built.site.origin.latitude == pytest.approx(LATITUDE, abs=1e-6)


def lines(form, points=POINTS):
    return "".join(form.format(*point) for point in points)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xyz", lines("{} {} {}\n").encode()),
        ("a.xyz", ("# scan\n\n" + lines("{}\t{}\t{}\t255\r\n") + "nan nan nan 0\n\n").encode()),
        ("a.txt", ("//X,Y,Z\n" + lines("{}, {}, {}\n")).encode("utf-16")),
        (
            "a.csv",
            ("Id;Y (m);X (m);Z (m)\n" + lines("7;{1};{0};{2}\n").replace(".", ",")).encode(
                "utf-8-sig"
            ),
        ),
        ("a.ply", trimesh.PointCloud(POINTS).export(file_type="ply")),
        ("a.PLY", trimesh.PointCloud(POINTS).export(file_type="ply", encoding="ascii")),
    ],
    ids=["plain", "tabs", "utf-16", "spreadsheet", "binary", "ascii"],
)
def test_points_as_people_save_them_give_the_same_ground(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)

    assert error(build_terrain(tmp_path / name), tmp_path) < 1e-3


@pytest.mark.parametrize(("choice", "above"), [("auto", 0), ("mean", 2), ("highest", 4)])
def test_unclassified_points_give_their_lowest_unless_asked_otherwise(choice, above, write):
    path = write(
        lines(
            "{} {} {}\n",
            np.vstack([POINTS, POINTS + np.array([0, 0, 4])]) + np.array([5e5, 6e6, 0]),
        ),
        "a.xyz",
    )
    recipe = write(f"{{version: 1, resolution: 1, crs: 'EPSG:32630', surface: {choice}}}", "r.yaml")

    assert build_terrain(path, recipe).site.origin.elevation == pytest.approx(300 + above, abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_hole_in_a_slope_is_filled_level_with_it(seed):
    rng = np.random.default_rng(seed)
    slope = rng.normal() * X + rng.normal() * Y
    holes = np.pad(rng.random((29, 39)) < 0.7, 1)

    assert fill_holes(np.where(holes, np.nan, slope)) == pytest.approx(slope)


def test_the_height_between_samples_is_that_of_the_written_mesh(tmp_path, write):
    rng = np.random.default_rng(0)
    rough = np.column_stack([POINTS[:, :2], rng.normal(size=len(POINTS)).round(3)])
    recipe = (
        "{version: 1, material: {mu: 1 1/m}, sources: [{count: 40, rate_at_1m: 1 cps, above: 0.5}]}"
    )
    built = build_terrain(write(lines("{} {} {}\n", rough), "a.xyz"), write(recipe, "r.yaml"))
    write_world(built.site, tmp_path / "out")
    mesh = trimesh.load(tmp_path / "out/meshes/ground.obj", process=False)

    feet = np.array([source.pose[:3] for source in built.site.sources]) - [0, 0, 0.5]

    assert len(feet) == 40
    assert trimesh.proximity.closest_point_naive(mesh, feet)[1].max() < 1e-5


def test_a_ridge_shields_by_its_width_and_is_too_steep_for_the_map(tmp_path, write):
    ridge = np.column_stack([POINTS[:, :2], (2 - np.abs(POINTS[:, 0] - 5)).clip(0)])
    source = "{at: [0, 0], above: 1, rate_at_1m: 100 cps}"
    recipe = write(f"{{version: 1, material: {{mu: 1.5 1/m}}, sources: [{source}]}}", "r.yaml")
    site = build_terrain(write(lines("{} {} {}\n", ridge), "a.xyz"), recipe).site

    scene = load_scene(write_world(site, tmp_path / "out").world)

    assert scene.field([[10, 0, 1], [-10, 0, 1]]) == pytest.approx([math.exp(-3), 1], rel=1e-3)
    values, x, y = served_map(tmp_path / "out")
    inner = (np.abs(x) < 19) & (np.abs(y) < 14)
    assert ((values == 100) == (np.abs(x - 5) < 2))[inner].all()


def test_things_are_scattered_by_density_from_the_seed(gzrad, tmp_path, write):
    path = write(lines("{} {} {}\n"), "a.xyz")
    recipe = write(
        "version: 1\nstart: [3, 4]\ntrees: {per_hectare: 500}\nrocks: {count: 7}\n"
        "sources: [{per_hectare: 25, nuclide: Cs-137, activity: 1 MBq}]",
        "r.yaml",
    )

    results = [
        gzrad("world", "terrain", path, recipe, "-o", tmp_path / name, "--seed", seed, "--json")
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    ]

    assert json.loads(results[0][1])["sources"] == 3  # on 0.12 hectares
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "c")
    site, values = read_site(tmp_path / "a"), served_map(tmp_path / "a")[0]
    x, y, z = np.array([item.pose[:3] for item in site.items[1:]]).T
    assert [item.kind for item in site.items[1:]] == ["tree"] * 60 + ["rock"] * 7
    assert z == pytest.approx(hill(x, y), abs=0.002)
    assert np.hypot(x - 3, y - 4).min() > 1.5
    assert (values[site.map.grid.cell_of(np.column_stack([x, y]))] == 100).all()


PLY = "ply\nformat binary_little_endian 1.0\nelement vertex {}\n" + lines(
    "property float {}\n", "xyz"
)


@pytest.mark.parametrize(
    ("name", "content", "recipe", "message"),
    [
        ("a.xyz", "0 0 0\n9 9 0\n\n9 x 0\n1 1 1\n", "", r"a\.xyz:4: '9 x 0' does not hold"),
        ("a.csv", "x,y,z\n0,0,n/a\n9,9,0\n", "", r"a\.csv:2: '0,0,n/a' does not hold"),
        ("a.xyz", "", "", "no line near its start"),
        ("a.csv", "id,a,b,c\n1,2,3,4\n", "", r"a\.csv:1: name the columns"),
        ("a.xyz", "16.1 49.1 0\n16.2 49.1 0\n16.1 49.2 0\n", "", "in degrees, give a 'crs'"),
        ("a.xyz", lines("{} {} {}\n") + "0 0 -9999", "", "-9999 stand for no data"),
        ("a.xyz", lines("{} {} {}\n") + "9e4 9e4 0", "", "Remove stray points"),
        ("a.xyz", lines("{} {} {}\n"), "resolution: 1 cm", "4,001 × 3,001 samples"),
        ("a.xyz", lines("{} {} {}\n"), "trees: {per_hectare: 1e6}", r"r\.yaml:2: .*0 to 20,000"),
        ("a.xyz", lines("{} {} {}\n"), "goal: [30, 0]", "off the ground"),
        ("a.xyz", lines("{} {} {}\n"), "scale: 2", "does not apply"),
        ("a.xyz", lines("{} {} {}\n"), "crs: mars", "no map's coordinate system"),
        ("a.ply", PLY.format(10) + "end_header\n" + "0" * 24, "", "2 of 10 points"),
        ("a.ply", PLY.format(10**10) + "end_header\n", "", "more than the limit"),
        ("a.ply", "solid", "", "no PLY file"),
        ("a.laz", "text", "", "cannot read this as a LAS file"),
        ("a.tif", "text", "", "cannot read this as a GeoTIFF"),
        ("a.png", "text", "", "needs a recipe with 'scale'"),
        ("a.png", "text", "scale: 1\nheight: 1", "not an image"),
    ],
    ids=range(19),
)
def test_bad_input_is_named(name, content, recipe, message, write):
    if extra := {"a.laz": "laspy", "a.tif": "rasterio"}.get(name):
        pytest.importorskip(extra)

    with pytest.raises(InputError, match=message):
        build_terrain(write(content, name), write(f"version: 1\n{recipe}", "r.yaml"))


def test_a_coloured_pixel_and_a_cut_survey_are_named(tmp_path, write):
    pixels = np.zeros((5, 5, 3), np.uint8)
    pixels[1, 3] = 0, 128, 0
    Image.fromarray(pixels).save(tmp_path / "a.png")
    path = las(tmp_path / "a.las", POINTS, np.full(len(POINTS), 2))
    path.write_bytes(path.read_bytes()[:-3000])

    with pytest.raises(InputError, match=r"pixel \(3, 1\) is #008000"):
        build_terrain(tmp_path / "a.png", write("{version: 1, scale: 1, height: 1}", "r.yaml"))
    with pytest.raises(InputError, match=r"a\.las: the file is"):
        build_terrain(path)


def test_a_slope_is_the_angle_of_its_triangle():
    assert Ground(0.3 * X - 0.4 * Y, 1.0).at(np.array([1.2, 3.7]))[1] == pytest.approx(
        math.atan(0.5)
    )
