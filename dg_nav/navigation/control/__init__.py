"""From a task and a route to safe velocities. Start at `task_executor`."""
