find_package(benchmark REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS calib3d features2d video)

set(CMAKE_UNITY_BUILD OFF) # each is one source
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE anyrig_pipeline anyrig_sim benchmark::benchmark
                                        opencv_calib3d opencv_features2d opencv_video)
endforeach()
target_include_directories(window_ablations PRIVATE ${PROJECT_SOURCE_DIR}/tests) # for the stand-in
