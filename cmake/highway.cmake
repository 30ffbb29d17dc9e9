# Highway kernels come in three widths on x86: SSE2, AVX2 and AVX-512.
if(hwy_VERSION VERSION_GREATER_EQUAL 1.3)
  add_compile_definitions("HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")
else()
  # Older ones lack some of those names. The oldest have no SSE2, and would fall back to scalars.
  add_compile_definitions(HWY_DISABLED_TARGETS=HWY_SSE4)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_compile_options(-mssse3)
  endif()
endif()
if(hwy_VERSION VERSION_LESS 1.2)
  include_directories(BEFORE SYSTEM ${CMAKE_CURRENT_LIST_DIR}/older)
endif()
