# `./dev bench` builds these.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(jiffy-bench EXCLUDE_FROM_ALL ${sources})
target_link_libraries(jiffy-bench PRIVATE jiffy::jiffy CLI11::CLI11 fmt::fmt-header-only)

add_executable(jiffy-sweep EXCLUDE_FROM_ALL sweep/peak.cpp sweep/sweep.cpp)
target_link_libraries(jiffy-sweep PRIVATE jiffy::jiffy CLI11::CLI11 fmt::fmt-header-only)
set_source_files_properties(sweep/peak.cpp PROPERTIES
  COMPILE_OPTIONS "-march=native;-ffp-contract=fast" SKIP_UNITY_BUILD_INCLUSION ON)
