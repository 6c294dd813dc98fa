file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(jiffy_cli ${sources})
set_target_properties(jiffy_cli PROPERTIES OUTPUT_NAME jiffy)
target_link_libraries(jiffy_cli PRIVATE jiffy::jiffy CLI11::CLI11 fmt::fmt-header-only
  nlohmann_json::nlohmann_json)
