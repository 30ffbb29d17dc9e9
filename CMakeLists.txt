cmake_minimum_required(VERSION 3.25)
project(anyrig VERSION 0.1.0 LANGUAGES CXX)

option(ANYRIG_TESTS "Build the tests and benchmarks" OFF)
set(ANYRIG_TORCH_PREFIX "" CACHE PATH "Where LibTorch is; without it, the networks are not built")
set(ANYRIG_RERUN_PREFIX "" CACHE PATH "Where Rerun's C++ SDK is; without it, --view is not built")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON) # the libraries go into modules too
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_BUILD_RPATH "$ORIGIN")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-math-errno -fno-semantic-interposition)
add_link_options(LINKER:--as-needed)

include(cmake/dependencies.cmake)
find_package(CLI11 QUIET)
anyrig_expect(CLI11::CLI11 libcli11-dev)
if(anyrig_missing)
  list(JOIN anyrig_missing " " packages)
  message(FATAL_ERROR "Libraries are missing. `make build` fetches its own; on Debian or Ubuntu, you can also
"
                      "  apt install ${packages}")
endif()
include(cmake/highway.cmake)
include(cmake/sophus.cmake)

add_subdirectory(src)
if(ANYRIG_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
