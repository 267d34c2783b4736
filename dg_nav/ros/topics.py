"""Names, times and qualities of service on which our nodes must agree."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

NAVIGATOR_STATUS = "dg_nav/status"
WATCHDOG_PULSE = "dg_nav/watchdog"  # true while it watches, and false when it is ended on purpose
RELIABLE_SCAN = "dg_nav/reliable_scan"  # from the scan relay to AMCL

# A TurtleBot 4's relay accepts a goal at once, and drops a cancel that comes before the base has
# answered. The base would then go on, and could no longer be cancelled.
RELAY_TAKES = 0.5  # seconds

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# For what is worthless once it is resent late. Best effort matches reliable publishers too.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
