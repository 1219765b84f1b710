# Settings and helpers for Plait's own targets. Everything is built for the baseline instruction set, because Eigen's
# layout changes with -march; wider vectors come from Highway's run-time dispatch.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(PLAIT_OPTIMISED $<CONFIG:Release>)
# In a project that names no build type, Plait would run a hundred times slower.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
  add_compile_options(-O2 -DNDEBUG)
  set(PLAIT_OPTIMISED 1)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(PLAIT_PLUGIN_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/plait)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -fno-math-errno -ffp-contract=off)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wno-subobject-linkage)  # GCC takes the included .cpp files for headers.
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options(-Wno-psabi)  # Notes on how GCC before 10 passed arguments.
endif()
# Only CI's compiler is kept free of warnings. Those of another must not stop a user's build.
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_COMPILE_WARNING_AS_ERROR AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64
   AND "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" MATCHES "^GNU 12\\.2\\.")
  set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
endif()

find_program(PLAIT_CCACHE ccache)
if(PLAIT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${PLAIT_CCACHE})
endif()

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_LESS 9)
  # Its format.h does not compile once a string has been formatted with core.h alone.
  set_property(TARGET fmt::fmt APPEND PROPERTY INTERFACE_COMPILE_OPTIONS "SHELL:-include fmt/format.h")
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy)  # Before 1.0, Highway has no CMake package.

# Adds every folder that matches one of the patterns and has a CMakeLists.txt, so that no list of folders exists.
function(plait_add_folders)
  foreach(pattern IN LISTS ARGN)
    file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${pattern}/CMakeLists.txt)
    foreach(list IN LISTS lists)
      cmake_path(GET list PARENT_PATH folder)
      if(NOT folder IN_LIST PLAIT_LEFT_OUT_FOLDERS)
        add_subdirectory(${folder})
      endif()
    endforeach()
  endforeach()
endfunction()

# For targets that loop over points or pixels. Within its usual limits GCC leaves Eigen's small products as calls.
function(plait_optimise target)
  target_compile_options(${target} PRIVATE $<${PLAIT_OPTIMISED}:-O3>
                         "$<$<AND:${PLAIT_OPTIMISED},$<CXX_COMPILER_ID:GNU>>:--param=early-inlining-insns=80>")
endfunction()

# Sets `result` to the C++ sources of the current folder.
function(plait_folder_sources result)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# plait_add_library(NAME [LIBRARY ...]): the current folder's src and include as the shared library plait::NAME, which
# links the host and those libraries publicly.
function(plait_add_library name)
  file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
  add_library(plait_${name} SHARED ${sources})
  add_library(plait::${name} ALIAS plait_${name})
  set_target_properties(plait_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_options(plait_${name} PRIVATE -fno-semantic-interposition)
  target_include_directories(plait_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(plait_${name} PUBLIC plait::plait ${ARGN} PRIVATE fmt::fmt)
endfunction()

# plait_add_shared_code(NAME [LIBRARIES ...]): the current folder as a static library for several plugins or tools.
# Its headers are included by their path from the project's root.
function(plait_add_shared_code name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES")
  plait_folder_sources(sources)
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC plait::plait plait::services fmt::fmt ${arg_LIBRARIES})
endfunction()
