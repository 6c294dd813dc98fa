# `./dev bench` builds these.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(jiffy-bench EXCLUDE_FROM_ALL ${sources})
target_link_libraries(jiffy-bench PRIVATE jiffy::jiffy CLI11::CLI11 fmt::fmt-header-only)

add_executable(jiffy-sweep EXCLUDE_FROM_ALL sweep/peak.cpp sweep/sweep.cpp)
target_link_libraries(jiffy-sweep PRIVATE jiffy::jiffy CLI11::CLI11 fmt::fmt-header-only)
set_source_files_properties(sweep/peak.cpp PROPERTIES
  COMPILE_OPTIONS "-march=native;-ffp-contract=fast" SKIP_UNITY_BUILD_INCLUSION ON)

if(JIFFY_BUILD_TESTS)
  file(GLOB rows CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/table/*_rows.cpp)
  add_library(table_rows OBJECT EXCLUDE_FROM_ALL ${rows})
  # They are linted, and warned of, with the tests.
  set_target_properties(table_rows PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(table_rows PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(table_rows PRIVATE -O1 -w)
  target_link_libraries(table_rows PUBLIC jiffy::jiffy fmt::fmt-header-only)
  add_executable(jiffy-rows EXCLUDE_FROM_ALL breadth/rows.cpp)
  target_link_libraries(jiffy-rows PRIVATE table_rows nlohmann_json::nlohmann_json GTest::gtest)
endif()
