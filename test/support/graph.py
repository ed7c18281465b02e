"""A client that also starts the nodes under test."""

from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from robot_kinematics.ros.core.client import Client
from robot_kinematics.ros.core.processes import start_node, stop_nodes
from robot_kinematics.ros.core.qos import LATCHED


class Graph(Client):
    """Relative names, such as "pose_publisher/pose", are in the test's own namespace."""

    def __init__(self, namespace):
        super().__init__("test", namespace, patience=300)
        self.namespace = namespace
        self.processes = []

    def add(self, node_class, namespace="", **parameters):
        """Run a node in this process, which is quick. It spins while the test waits."""
        overrides = [Parameter(name, value=value) for name, value in parameters.items()]
        node = node_class(namespace=self.namespace + namespace, parameter_overrides=overrides)
        self.executor.add_node(node)
        return node

    def remove(self, node):
        self.executor.remove_node(node)
        node.destroy_node()

    def spawn(self, name, namespace="", log=None, **parameters):
        """Run a node as a process."""
        remap = ["-r", "__ns:=" + (self.namespace + namespace or "/")]
        self.processes.append(start_node(name, parameters, remap, log))
        return self.processes[-1]

    def describe(self, urdf):
        """Publish a robot_description. Returns the publisher."""
        publisher = self.node.create_publisher(String, "robot_description", LATCHED)
        publisher.publish(String(data=urdf))
        return publisher

    def drive(self, names, position, velocity=(), effort=(), topic="joint_states", rate=100):
        """Repeat one joint state until the returned timer is cancelled."""
        publisher = self.node.create_publisher(JointState, topic, 10)
        fields = {"position": position, "velocity": velocity, "effort": effort}
        message = JointState(
            name=list(names), **{k: list(map(float, v)) for k, v in fields.items()}
        )

        def publish():
            message.header.stamp = self.node.get_clock().now().to_msg()
            publisher.publish(message)

        return self.node.create_timer(1 / rate, publish)

    def set_parameters(self, node_name, **values):
        """Returns the result, with `successful` and `reason`."""
        parameters = [Parameter(k, value=v).to_parameter_msg() for k, v in values.items()]
        request = SetParametersAtomically.Request(parameters=parameters)
        service = f"{node_name}/set_parameters_atomically"
        return self.call(SetParametersAtomically, service, request).result

    def close(self):
        stop_nodes(self.processes)
        super().close()
