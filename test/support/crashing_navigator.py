"""The navigator with a bug in its control cycle, which a goal in the frame `crash` sets off."""

from dg_nav.ros.navigator import NavigatorNode
from dg_nav.ros.running import run_node


class CrashingNavigator(NavigatorNode):
    def __init__(self):
        super().__init__()
        step = self.navigator.step

        def faulty_step(now, inputs):
            if any("'crash'" in getattr(order, "fault", "") for order in inputs.orders):
                raise RuntimeError("a bug")
            return step(now, inputs)

        self.navigator.step = faulty_step


if __name__ == "__main__":
    run_node(CrashingNavigator)
