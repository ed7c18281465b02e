"""Control laws, and a plant to try them on. Nothing here uses ROS or a clock."""
