cmake_minimum_required(VERSION 3.22)
project(jiffy VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Tensors and automatic differentiation with a millisecond JIT compiler")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Each operation rounds by itself, so the compiler may not contract a * b + c.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(src)

option(JIFFY_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
if(JIFFY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
