"""Plants, and stand-ins for ros2_control's controllers. Nothing here uses ROS or a clock."""
