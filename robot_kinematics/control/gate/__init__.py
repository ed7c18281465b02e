"""What every command passes on its way to an arm. Nothing here uses ROS or a clock.

The gate asks where the arm really is (`readings`), whether anyone else commands it (the caller's
`Access`), and whether the last command is being applied (`watch`). `gate` acts on the answers.
"""
