add_executable(example_sine sine.cpp)
target_link_libraries(example_sine PRIVATE jiffy::jiffy)
