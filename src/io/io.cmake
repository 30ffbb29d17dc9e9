# What bags need, and the modules that load FFmpeg on demand.

target_link_libraries(anyrig_io PRIVATE anyrig::bz2 anyrig::lz4 anyrig::zstd SQLite3::SQLite3)

# Builds io/NAME_module.cpp if the given parts of FFmpeg are found.
function(anyrig_ffmpeg_module name)
  foreach(part ${ARGN})
    anyrig_find(${part} lib${part}/${part}.h)
    if(NOT TARGET anyrig::${part})
      message(STATUS "FFmpeg's lib${part} was not found, so there will be no ${name} input")
      return()
    endif()
    list(APPEND parts anyrig::${part})
  endforeach()
  add_library(anyrig_${name} MODULE io/${name}_module.cpp)
  target_include_directories(anyrig_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(anyrig_${name} PRIVATE opencv_core ${parts})
  add_dependencies(anyrig_io anyrig_${name})
endfunction()

anyrig_ffmpeg_module(video avcodec avformat avutil swscale)
anyrig_ffmpeg_module(live avcodec avformat avutil swscale avdevice)
