"""The metadata lives here, because colcon cannot read all of a [project] table."""

from pathlib import Path

from setuptools import find_packages, setup

NAME = "gazebo_radiation"
PACKAGES = [
    "gazebo_radiation",
    "radiation_analysis",
    "radiation_core",
    "radiation_layer",
    "radiation_missions",
    "world_builder",
]
EXTRAS = {
    "gym": ["gymnasium>=0.29"],
    "cad": ["cascadio", "manifold3d>=3.1"],
    "las": ["laspy[lazrs]>=2.4"],
    "bags": ["rosbags>=0.11"],
    "dask": ["distributed"],
    "onnx": ["onnxruntime"],
    "geotiff": ["rasterio>=1.3"],
    "pcd": ["pypcd4>=1.1"],
    "n42": ["SandiaSpecUtils>=0.0.11"],
}


def shared(*folders):
    """List the files under the folders, for installation in share/gazebo_radiation."""
    files = [path for folder in folders for path in sorted(Path(folder).rglob("*"))]
    return [(f"share/{NAME}/{path.parent}", [str(path)]) for path in files if path.is_file()]


setup(
    name=NAME,
    version="0.1.0",
    description="Radiation sources, shielding, detectors and cost grids for ROS 2 and Gazebo",
    license="Apache-2.0",
    maintainer="The gazebo_radiation maintainers",
    python_requires=">=3.10",
    packages=find_packages(include=[f"{package}*" for package in PACKAGES]),
    package_data={"": ["py.typed", "*.html", "*.j2", "*.css", "data/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/hook", ["resource/paths.dsv"]),
        *shared("launch", "config", "worlds"),
    ],
    install_requires=[
        "actigamma>=0.1.5",
        "beautifulsoup4>=4.10",
        "click>=8.0",
        "contourpy",
        "coverage>=7.6.1",  # numba does not import beside an older one, such as Ubuntu 24.04's
        "jinja2",
        "mapbox-earcut",
        "matplotlib>=3.6",
        "numba>=0.58",
        "numpy>=1.21",
        "opencv-python-headless",
        "pillow",
        "plotly>=5",
        "pyproj>=3.3",
        "pyyaml",
        "roentgen>=2.2,<2.3",  # Later ones hold the same tables, and would replace Ubuntu's SciPy.
        "scipy>=1.8",
        "tqdm",
        "trimesh>=4",
        "xacro",
    ],
    extras_require={
        **EXTRAS,
        "all": [name for names in EXTRAS.values() for name in names],
        "dev": [
            "import-linter",
            "mcap",
            "mcap-ros2-support",
            "mkdocs>=1.6,<2",
            "mypy",
            "onnx",
            "psutil",
            "pycollada",
            "pytest",
            "pytest-xdist",
            "ruff",
            "shapely",
            "types-PyYAML",
            "vtk",
        ],
        "test": ["psutil", "pycollada", "pytest"],
    },
    entry_points={
        "console_scripts": [
            "gzrad = radiation_core.cli.main:main",
            "radiation_sensors = gazebo_radiation.ros.node:main",
            "radiation_layer = radiation_layer.ros.node:main",
            "radiation_retreat = radiation_layer.ros.retreat:main",
            "radiation_ageing = world_builder.ros.node:main",
            "radiation_bridge = radiation_missions.ros.bridge:main",
            "radiation_navigator = radiation_missions.ros.navigator:main",
            "radiation_tracker = radiation_missions.ros.tracker:main",
            "radiation_search = radiation_missions.ros.search:main",
            "radiation_inspector = radiation_missions.ros.inspector:main",
            "radiation_demo_stage = radiation_missions.ros.demo_stage:main",
        ],
        "gzrad.commands": [
            "check = gazebo_radiation.commands.check:command",
            "demo = radiation_missions.commands.demo:command",
            "doctor = gazebo_radiation.commands.doctor:command",
            "identify = radiation_analysis.commands.identify:command",
            "import-legacy = world_builder.commands.import_legacy:command",
            "inventory = radiation_missions.commands.inventory:command",
            "locate = radiation_analysis.commands.locate:command",
            "map = radiation_analysis.commands.map:command",
            "probe = gazebo_radiation.commands.probe:command",
            "replay = radiation_analysis.commands.replay:command",
            "route = radiation_analysis.commands.route:command",
            "spectrum = radiation_analysis.commands.spectrum:command",
            "survey = radiation_analysis.commands.survey:command",
            "trial = radiation_missions.commands.trial:command",
            "world = world_builder.commands.world:command",
        ],
    },
    zip_safe=False,
)
