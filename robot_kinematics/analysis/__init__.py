"""What an arm can do: its workspace, singularities, paths, motor loads and faults."""
