"""Programs that show how to use scene_nodes' parts. They are not installed."""
