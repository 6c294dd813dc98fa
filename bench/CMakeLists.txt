add_executable(jiffy-bench
  arrays.cpp figures.cpp fresh.cpp main.cpp mlp.cpp moons.cpp unrolled.cpp perceptron.cpp)
target_link_libraries(jiffy-bench PRIVATE jiffy::jiffy CLI11::CLI11 fmt::fmt-header-only)
