# One library per folder, each depending only on those above it.
function(anyrig_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "_module\\.cpp$")
  anyrig_compile_kernels_alone(${sources})
  add_library(anyrig_${folder} STATIC ${sources})
  target_include_directories(anyrig_${folder} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
  target_compile_features(anyrig_${folder} INTERFACE cxx_std_20)
  target_link_libraries(anyrig_${folder} PUBLIC ${ARGN})
endfunction()

anyrig_library(geometry Eigen3::Eigen Sophus::Sophus)
anyrig_library(vision anyrig_geometry opencv_core opencv_imgproc hwy::hwy TBB::tbb)
anyrig_library(sim anyrig_vision embree)
anyrig_library(optimize anyrig_geometry hwy::hwy TBB::tbb)
set_source_files_properties(optimize/bundle_solver.cpp optimize/pose_fit.cpp optimize/reduced_system.cpp
                            PROPERTIES COMPILE_OPTIONS -O3)
anyrig_library(map anyrig_vision anyrig_optimize SQLite3::SQLite3 libdeflate::libdeflate_shared)
anyrig_library(calibration anyrig_vision)
anyrig_library(odometry anyrig_map anyrig_calibration)
anyrig_library(atlas anyrig_map)
anyrig_library(dense anyrig_map)
anyrig_library(io anyrig_vision opencv_imgcodecs libdeflate::libdeflate_shared libjpeg-turbo::turbojpeg
               yaml-cpp::yaml-cpp nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
anyrig_library(learned anyrig_odometry anyrig_atlas anyrig_dense anyrig_io)
anyrig_library(fleet anyrig_atlas anyrig_dense anyrig_io)
anyrig_library(pipeline anyrig_learned anyrig_fleet)
anyrig_library(report anyrig_pipeline)
anyrig_library(view anyrig_pipeline)
anyrig_library(jobs anyrig_report anyrig_view)

file(GLOB page_files CONFIGURE_DEPENDS report/page/*)
add_custom_command(OUTPUT report_page.cpp DEPENDS report/embed_page.cmake ${page_files}
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=report_page.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/report/embed_page.cmake)
target_sources(anyrig_report PRIVATE report_page.cpp)

include(io/io.cmake)

# Loaded only for --view. Once it has been asked for, it is kept in step with the program.
if(ANYRIG_RERUN_PREFIX)
  find_library(rerun_LIBRARY rerun_sdk PATHS ${ANYRIG_RERUN_PREFIX}/lib REQUIRED)
  add_library(anyrig_rerun MODULE view/rerun_module.cpp)
  target_include_directories(anyrig_rerun PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_include_directories(anyrig_rerun SYSTEM PRIVATE ${ANYRIG_RERUN_PREFIX}/include)
  target_link_libraries(anyrig_rerun PRIVATE Sophus::Sophus ${rerun_LIBRARY})
  add_dependencies(anyrig_view anyrig_rerun)
endif()

# Loaded only for a fleet.
find_package(zenohc QUIET)
if(zenohc_FOUND)
  add_library(anyrig_zenoh MODULE fleet/zenoh_module.cpp)
  target_include_directories(anyrig_zenoh PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(anyrig_zenoh PRIVATE zenohc::lib)
  add_dependencies(anyrig_fleet anyrig_zenoh)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(anyrig ${cli_sources})
target_link_libraries(anyrig PRIVATE anyrig_jobs anyrig_sim CLI11::CLI11)
target_compile_definitions(anyrig PRIVATE ANYRIG_VERSION="${PROJECT_VERSION}")
# CLI11 takes far longer to optimise than to run.
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O1)

# Loaded only for a model. Like Rerun's, once it has been asked for, it is kept in step with the program.
if(ANYRIG_TORCH_PREFIX)
  add_subdirectory(nn)
endif()
if(ANYRIG_TORCH_PREFIX AND NOT ANYRIG_SANITIZE) # the sanitizers refuse the way that it is loaded
  file(GLOB_RECURSE adapters CONFIGURE_DEPENDS learned/*_module.cpp)
  add_library(anyrig_learned_module MODULE ${adapters})
  set_target_properties(anyrig_learned_module PROPERTIES OUTPUT_NAME anyrig_learned)
  target_link_libraries(anyrig_learned_module PRIVATE anyrig_nn anyrig_learned)
  target_link_options(anyrig_learned_module PRIVATE LINKER:--no-undefined)
  add_dependencies(anyrig anyrig_learned_module)
endif()
# Otherwise the program holds its own copies of std::cerr and the like, which that module would not see.
target_compile_options(anyrig PRIVATE -fPIC)

# Loaded only to download a model.
find_package(CURL 7.85)
find_package(OpenSSL)
if(CURL_FOUND AND OpenSSL_FOUND)
  add_library(anyrig_hub MODULE io/hub/http_module.cpp io/hub/hub_module.cpp)
  target_include_directories(anyrig_hub PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(anyrig_hub PRIVATE CURL::libcurl OpenSSL::Crypto nlohmann_json::nlohmann_json)
  add_dependencies(anyrig anyrig_hub)
endif()
