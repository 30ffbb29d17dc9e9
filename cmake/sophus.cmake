# Debian has no Sophus. It is only headers, so conda-forge's serve any compiler.
if(NOT TARGET Sophus::Sophus)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/environment.sh sophus RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "Sophus was neither found nor fetched. Install it (with ROS: apt install "
                        "ros-$ROS_DISTRO-sophus), and add its prefix to CMAKE_PREFIX_PATH.")
  endif()
  set(ANYRIG_FETCHED_SOPHUS ${PROJECT_SOURCE_DIR}/.env-sophus/include)
  add_library(Sophus::Sophus INTERFACE IMPORTED)
  target_include_directories(Sophus::Sophus INTERFACE ${ANYRIG_FETCHED_SOPHUS})
  target_link_libraries(Sophus::Sophus INTERFACE Eigen3::Eigen)
endif()
