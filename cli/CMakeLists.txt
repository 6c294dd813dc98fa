file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(jiffy_cli ${sources})
set_target_properties(jiffy_cli PROPERTIES OUTPUT_NAME jiffy)
# Its time goes in the library, and optimising CLI11 further is much of its build.
target_compile_options(jiffy_cli PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(jiffy_cli PRIVATE jiffy::jiffy CLI11::CLI11 fmt::fmt-header-only
  nlohmann_json::nlohmann_json)
