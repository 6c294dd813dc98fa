# A user's project that builds Jiffy as a subdirectory, and fetches libraries of its own under the
# names that Jiffy's dependencies usually have.
cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES CXX)

get_filename_component(checkout ../../.. ABSOLUTE)
include(FetchContent)

function(fetch_own name)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/own/${name})
  file(WRITE ${folder}/empty "")
  FetchContent_Declare(${name} SOURCE_DIR ${folder})
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR found)
  if(NOT found STREQUAL folder)
    message(FATAL_ERROR "this project's ${name} was replaced by ${found}")
  endif()
endfunction()

# They are empty, so Jiffy cannot be built if it is given one.
fetch_own(json)
fetch_own(vixl)
add_subdirectory(${checkout} jiffy)
foreach(name IN ITEMS fmt zlib cli11 utf8proc)
  fetch_own(${name})
endforeach()
# Each of these is an error if Jiffy has taken the name.
foreach(target IN ITEMS fmt::fmt-header-only nlohmann_json::nlohmann_json ZLIB::ZLIB)
  add_library(${target} INTERFACE IMPORTED)
endforeach()

add_executable(sine ${checkout}/examples/sine.cpp)
target_link_libraries(sine PRIVATE jiffy::jiffy)
