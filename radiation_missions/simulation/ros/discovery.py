"""Knowing that the nodes of a run hear each other, before the first message that matters.

DDS matches each pair of a publisher and a subscription by itself, and on each side by itself. That
one node hears another says nothing of a third, and what is sent before both sides have matched is
lost. Only a node knows its own matches, so each is run through this module, which publishes them:

    python -m radiation_missions.simulation.ros.discovery MODULE CLASS --ros-args ...
"""

import functools
import importlib
import json
import sys
from collections.abc import Collection, Mapping

from rclpy.node import Node
from std_msgs.msg import String

from radiation_core.errors import RunError
from radiation_core.ros import qos
from radiation_core.ros.node import every, spin
from radiation_missions.simulation.ros.lockstep import PATIENCE, Lockstep

# For each publisher and subscription of a node: its side, its topic, and how many it has matched.
Matches = list[tuple[str, str, int]]

_PUBLISHER, _SUBSCRIPTION = "publisher", "subscription"
_PERIOD = 0.1  # s of wall time


def await_matches(
    lockstep: Lockstep, nodes: Collection[str], topics: Collection[str], patience: float = PATIENCE
) -> None:
    """Return once, on each topic, all ends in `nodes` and in our own node have matched.

    Raises:
        RunError: A process died, or an end was still not matched after `patience`, in s.
    """
    own = lockstep.node
    reports: dict[str, Matches | None] = dict.fromkeys(nodes)
    topics = [own.resolve_topic_name(topic) for topic in topics]

    def take(name: str, message: String) -> None:
        reports[name] = json.loads(message.data)

    def lacking() -> list[str]:
        return _lacking(reports | {own.get_name(): _matches(own)}, topics)

    subscriptions = [
        own.create_subscription(
            String, f"{name}/matches", functools.partial(take, name), qos.LATCHED
        )
        for name in nodes
    ]
    try:
        lockstep.wait("the nodes to find each other", lambda: not lacking(), patience)
    except RunError as error:
        raise RunError("\n".join([str(error), *lacking()])) from None
    finally:
        for subscription in subscriptions:
            own.destroy_subscription(subscription)


def _lacking(reports: Mapping[str, Matches | None], topics: Collection[str]) -> list[str]:
    faults = [f"{name} has not answered" for name, report in reports.items() if report is None]
    ends = [(name, *end) for name, report in reports.items() for end in report or ()]
    for topic in topics:
        here = [(name, side, count) for name, side, on, count in ends if on == topic]
        for name, side, count in here:
            if count < (wanted := max(sum(other != side for _, other, _ in here), 1)):
                faults.append(f"{name}'s {side} on {topic} has matched {count} of {wanted}")
        if not any(side == _PUBLISHER for _, side, _ in here):
            faults.append(f"no node publishes {topic}")
    return faults


def _matches(node: Node) -> Matches:
    found = [(_PUBLISHER, p.topic_name, p.get_subscription_count()) for p in node.publishers]
    for each in node.subscriptions:
        # An older rclpy can only tell which publishers the node has discovered.
        discovered = functools.partial(node.count_publishers, each.topic_name)
        count = getattr(each, "get_publisher_count", discovered)()
        found.append((_SUBSCRIPTION, each.topic_name, count))
    return found


def _reporting(node: Node) -> Node:
    publisher = node.create_publisher(String, "~/matches", qos.LATCHED)

    def report() -> None:
        if publisher.get_subscription_count():
            publisher.publish(String(data=json.dumps(_matches(node))))

    every(node, _PERIOD, report)
    return node


def main() -> None:
    """Run the node whose module and class are the first two arguments."""
    spin(lambda: _reporting(getattr(importlib.import_module(sys.argv[1]), sys.argv[2])()))


if __name__ == "__main__":
    main()
