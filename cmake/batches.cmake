# Eigen's and LibTorch's headers cost more than our sources, so those are compiled in batches. The private names of
# a folder's sources must therefore differ.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10)

# Highway includes a source once for each instruction set, and what a hot loop inlines must not depend on its batch.
function(anyrig_compile_kernels_alone)
  foreach(source ${ARGN})
    file(STRINGS ${source} marks REGEX "foreach_target|ANYRIG_HOT" LIMIT_COUNT 1)
    if(marks)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endfunction()
