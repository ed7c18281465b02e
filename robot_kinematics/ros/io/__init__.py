"""The nodes' topics and services, as parts that a node puts together."""
