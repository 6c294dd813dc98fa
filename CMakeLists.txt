cmake_minimum_required(VERSION 3.22)
project(jiffy VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Tensors and automatic differentiation with a millisecond JIT compiler")

option(JIFFY_BUILD_CLI "Build the jiffy command" ${PROJECT_IS_TOP_LEVEL})
option(JIFFY_BUILD_BENCH "Build jiffy-bench" ${PROJECT_IS_TOP_LEVEL})
option(JIFFY_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(JIFFY_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(JIFFY_INSTALL "Install the library, its headers and the command" ${PROJECT_IS_TOP_LEVEL})
option(JIFFY_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

if(NOT EXISTS ${PROJECT_SOURCE_DIR}/cli/CMakeLists.txt)
  set(JIFFY_BUILD_CLI OFF)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(JIFFY_X86_64 ON)
else()
  set(JIFFY_X86_64 OFF)
endif()

include(GNUInstallDirs)
# Before the compile options, which are not meant for downloaded code.
include(cmake/dependencies.cmake)

# Each operation rounds by itself, so the compiler may not contract a * b + c.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off)
if(JIFFY_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

add_subdirectory(src)
if(JIFFY_BUILD_CLI)
  add_subdirectory(cli)
endif()
if(JIFFY_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(JIFFY_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(JIFFY_INSTALL)
  include(cmake/install.cmake)
endif()
if(JIFFY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
