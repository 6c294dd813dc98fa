# Built only when asked for. It runs where it is built, so it may use the whole instruction set.
add_executable(jiffy-ulp EXCLUDE_FROM_ALL ulp/main.cpp ulp/oracles.cpp)
target_link_libraries(jiffy-ulp PRIVATE jiffy::jiffy fmt::fmt-header-only)
target_compile_options(jiffy-ulp PRIVATE -O3 -march=native -fno-trapping-math)
if(JIFFY_X86_64)
  target_compile_options(jiffy-ulp PRIVATE -mprefer-vector-width=512)
endif()
# This lets the compiler call the C library's vector functions, where it has them.
set_source_files_properties(ulp/oracles.cpp PROPERTIES COMPILE_OPTIONS -ffast-math)
