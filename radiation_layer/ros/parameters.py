"""The node's parameters."""

from collections.abc import Sequence
from dataclasses import dataclass

from radiation_core.settings import NOT_NEGATIVE, Range, parameter
from radiation_layer.ros.reading_subscriber import check_topic, parse_topic
from radiation_layer.settings import LayerSettings, live
from radiation_layer.survey.topics import DetectorTopic


@dataclass(frozen=True)
class LayerNodeSettings(LayerSettings):
    """With the node's topics, files and periods. An empty name in a list is skipped."""

    readings: Sequence[str] = live(("radiation/gamma",), "The detectors' topics and options.")
    odometry: Sequence[str] = live(("odom",), "The odometry topic of each robot.")
    other_masks: Sequence[str] = live(("",), "The topics of masks to merge with ours.")
    costmaps: Sequence[str] = live(
        ("global_costmap/costmap", "local_costmap/costmap"),
        "The topics of the costmaps that filter by the mask, which is made at least as large.",
    )
    publish_period: float = live(
        0.2, "Least wall time between masks, in s. 0: each change.", NOT_NEGATIVE
    )
    silence_timeout: float = live(
        5.0, "The wall time, in s, after which a detector is silent.", NOT_NEGATIVE
    )
    autosave_file: str = live("auto", "The survey to keep up to date, auto, or none.")
    save_file: str = live("", "Where the service save writes the survey.")
    load_file: str = live("", "The survey that the service load reads.")
    speed_mask: bool = live(False, "Publish radiation/speed_mask, for Nav2's speed filter.")
    unsurveyed_speed: float = live(
        30.0, "Its limit where no reading reaches, in percent.", Range(1, 100)
    )
    corrected_path: str = live("", "The topic of a Path with the robot's past poses, after SLAM.")
    pose_graph: str = live(
        "slam_toolbox/graph_visualization", "The topic of slam_toolbox's graph, to the same end."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("readings", "odometry", "other_masks", "costmaps"):
            object.__setattr__(self, name, tuple(dict.fromkeys(filter(None, getattr(self, name)))))
        self.detectors()
        for name in ("odometry", "other_masks", "costmaps"):
            for topic in getattr(self, name):
                check_topic(topic, parameter(name))
        for name in ("corrected_path", "pose_graph"):
            if topic := getattr(self, name):
                check_topic(topic, parameter(name))

    def detectors(self) -> list[DetectorTopic]:
        return [parse_topic(entry, parameter("readings")) for entry in self.readings]
