"""ROS 2 nodes. Importing this package does not import ROS."""
