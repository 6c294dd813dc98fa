# Builds the extension `jiffy._core` and its type stubs. Links to the package's Python files join
# them, so this folder of the build tree can go on PYTHONPATH.

set(package ${CMAKE_CURRENT_BINARY_DIR}/jiffy)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(jiffy_core NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(jiffy_core PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(jiffy_core PRIVATE jiffy::jiffy Python::NumPy)
# Debian keeps its own NumPy's headers among Python's, and they may be older.
target_include_directories(jiffy_core SYSTEM BEFORE PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_link_options(jiffy_core PRIVATE
  $<$<PLATFORM_ID:Linux>:LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map>)

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/jiffy
  jiffy/*.py jiffy/py.typed)
file(GLOB_RECURSE old_links ${package}/*.py)
file(REMOVE ${package}/py.typed ${old_links})
foreach(file IN LISTS files)
  get_filename_component(folder ${package}/${file} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/jiffy/${file} ${package}/${file} SYMBOLIC)
endforeach()

add_custom_command(OUTPUT ${package}/_core.pyi
  COMMAND ${Python_EXECUTABLE} -B -m nanobind.stubgen --quiet
    --import ${CMAKE_CURRENT_BINARY_DIR} --module jiffy._core --output-file ${package}/_core.pyi
    --pattern-file ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt
  DEPENDS jiffy_core stub_patterns.txt)
add_custom_target(jiffy_python ALL DEPENDS ${package}/_core.pyi)

if(SKBUILD)
  # An environment such as conda's may bring a C++ library that is older than the compiler's.
  foreach(target IN ITEMS jiffy_core jiffy_cli)
    target_link_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:-static-libstdc++>)
  endforeach()
  install(TARGETS jiffy_core DESTINATION jiffy)
  install(FILES ${package}/_core.pyi DESTINATION jiffy)
  install(TARGETS jiffy_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
