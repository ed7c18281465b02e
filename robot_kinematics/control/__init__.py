"""Control laws, and the gate between them and an arm. Nothing here uses ROS or a clock."""
