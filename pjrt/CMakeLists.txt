# Builds the extension `jiffy_jax._plugin`. Links to the package's Python files join it, with what
# JAX finds the package by, so this folder of the build tree can go on PYTHONPATH.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
include(cmake/pjrt_header.cmake)

set(package ${CMAKE_CURRENT_BINARY_DIR}/jiffy_jax)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
Python_add_library(jiffy_pjrt MODULE ${sources})
# With Python's stable interface, one build serves every later version.
set_target_properties(jiffy_pjrt PROPERTIES
  OUTPUT_NAME _plugin SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package}
  CXX_VISIBILITY_PRESET hidden)
target_compile_definitions(jiffy_pjrt PRIVATE Py_LIMITED_API=0x030b0000)
target_include_directories(jiffy_pjrt PRIVATE src)
target_include_directories(jiffy_pjrt SYSTEM PRIVATE ${JIFFY_PJRT_HEADERS})
target_link_libraries(jiffy_pjrt PRIVATE jiffy::jiffy)
target_link_options(jiffy_pjrt PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

if(SKBUILD)
  # An environment such as conda's may bring a C++ library that is older than the compiler's.
  target_link_options(jiffy_pjrt PRIVATE $<$<PLATFORM_ID:Linux>:-static-libstdc++>)
  install(TARGETS jiffy_pjrt DESTINATION jiffy_jax)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/licenses DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
  return()
endif()

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/jiffy_jax jiffy_jax/*.py)
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/jiffy_jax/${file} ${package}/${file} SYMBOLIC)
endforeach()
file(WRITE ${package}.dist-info/METADATA "Name: jiffy-jax\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${package}.dist-info/entry_points.txt "[jax_plugins]\njiffy = jiffy_jax\n")
