"""The suite's quality-of-service profiles."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# Readings are published reliably, which serves reliable and best-effort subscribers alike.
READINGS = QoSProfile(depth=200, reliability=ReliabilityPolicy.RELIABLE)

# The newest message waits for late subscribers. Nav2 reads maps and masks this way.
LATCHED = QoSProfile(
    depth=1, reliability=ReliabilityPolicy.RELIABLE, durability=DurabilityPolicy.TRANSIENT_LOCAL
)
