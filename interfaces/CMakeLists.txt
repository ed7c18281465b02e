cmake_minimum_required(VERSION 3.16)
project(robot_kinematics_interfaces)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)

set(message_packages
  action_msgs builtin_interfaces geometry_msgs sensor_msgs std_msgs trajectory_msgs)
foreach(package ${message_packages})
  find_package(${package} REQUIRED)
endforeach()

option(PYTHON_ONLY "Leave out what only C++ programs need, which is most of the work." OFF)
if(PYTHON_ONLY)
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
endif()

file(GLOB definitions CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${definitions} DEPENDENCIES ${message_packages})

# Each of these sources spends its time on the same headers, so they compile as one.
foreach(part rosidl_typesupport_fastrtps_c rosidl_generator_py)
  if(PYTHON_ONLY AND TARGET ${PROJECT_NAME}__${part})
    set_target_properties(${PROJECT_NAME}__${part} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endforeach()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
