"""Changes the nodes' scene."""

import json


def change_scene(graph, node, **changes):
    from robot_kinematics_interfaces.srv import ChangeScene

    request = ChangeScene.Request(changes=json.dumps(changes))
    return graph.call(ChangeScene, f"{node}/change_scene", request)
