# The networks. This folder also builds alone: cmake -S src/nn -B build-nn -DANYRIG_TORCH_PREFIX=...
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(anyrig_nn LANGUAGES CXX)
  set(ANYRIG_TORCH_PREFIX "" CACHE PATH "Where LibTorch is")
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
endif()

# LibTorch's own CMake package would ask for Protobuf's and CUDA's too.
add_library(anyrig_torch INTERFACE)
target_include_directories(anyrig_torch SYSTEM INTERFACE ${ANYRIG_TORCH_PREFIX}/include)
target_compile_definitions(anyrig_torch INTERFACE AT_PER_OPERATOR_HEADERS)
# The time is spent inside LibTorch, and its headers are slow to optimise.
target_compile_options(anyrig_torch INTERFACE -O1)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 18)
  target_compile_options(anyrig_torch INTERFACE -fclang-abi-compat=17) # to name templates as LibTorch's GCC did
endif()
set(torch_libraries ${ANYRIG_TORCH_PREFIX}/lib)
target_link_libraries(anyrig_torch INTERFACE -L${torch_libraries} -ltorch_cpu -lc10)
target_link_options(anyrig_torch INTERFACE LINKER:-rpath,${torch_libraries})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tool/[^/]*$")
add_library(anyrig_nn STATIC ${sources})
set_source_files_properties(cpu/avx512.cpp PROPERTIES COMPILE_OPTIONS -O3)
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH parent)
target_include_directories(anyrig_nn PUBLIC ${parent})
target_link_libraries(anyrig_nn PUBLIC anyrig_torch)

if(EXISTS ${torch_libraries}/libtorch_cuda.so)
  find_package(CUDAToolkit REQUIRED)
  target_compile_definitions(anyrig_nn PRIVATE ANYRIG_CUDA)
  target_link_libraries(anyrig_nn PRIVATE -ltorch_cuda -lc10_cuda CUDA::cudart)
endif()

add_executable(anyrig-nn tool/main.cpp)
target_link_libraries(anyrig-nn PRIVATE anyrig_nn)
