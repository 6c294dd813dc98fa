# Each file is a program.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES
    OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(example_${name} PRIVATE jiffy::jiffy CLI11::CLI11 ${JIFFY_LINKED_FMT})
  # Their time goes in compiled programs, and optimising CLI11 further is most of their build.
  target_compile_options(example_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  list(APPEND examples example_${name})
endforeach()
add_custom_target(examples DEPENDS ${examples})
