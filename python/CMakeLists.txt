# The Python package: the extension, and beside it the command and the modules that both load on demand.
set(ANYRIG_BUNDLE "" CACHE PATH "A conda environment whose libraries are to be copied into the package")

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
# Debian keeps a part of Python's headers where conda-forge's compiler does not look.
if(Python_INCLUDE_DIRS MATCHES "^/usr/include/" AND NOT "/usr/include" IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  add_compile_options(-idirafter/usr/include)
endif()

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(anyrig_python NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_link_libraries(anyrig_python PRIVATE anyrig_jobs)
# The time is spent in the library.
target_compile_options(anyrig_python PRIVATE -O1)
target_link_options(anyrig_python PRIVATE LINKER:--exclude-libs,ALL)
set_source_files_properties(bindings/core.cpp PROPERTIES COMPILE_DEFINITIONS ANYRIG_VERSION="${PROJECT_VERSION}")
set_target_properties(anyrig_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH "${anyrig_rpath}")
add_dependencies(anyrig_python anyrig)

set(in_package DESTINATION anyrig COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS anyrig_python anyrig ${anyrig_modules} ${in_package})
install(DIRECTORY anyrig/ ${in_package} PATTERN __pycache__ EXCLUDE)
if(SKBUILD)
  install(PROGRAMS pip_build/command.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME anyrig COMPONENT python)
endif()
if(ANYRIG_BUNDLE)
  install(CODE "execute_process(COMMAND \"${Python_EXECUTABLE}\" \"${CMAKE_CURRENT_SOURCE_DIR}/pip_build/bundle.py\"
                \"\${CMAKE_INSTALL_PREFIX}/anyrig\" \"${ANYRIG_BUNDLE}\" COMMAND_ERROR_IS_FATAL ANY)"
          COMPONENT python EXCLUDE_FROM_ALL)
endif()
