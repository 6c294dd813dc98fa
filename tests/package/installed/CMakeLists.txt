# A user's project. `run` copies it out of the checkout, beside examples/sine.cpp.
cmake_minimum_required(VERSION 3.22)
project(sine LANGUAGES CXX)

find_package(jiffy 0.1 REQUIRED)

add_executable(sine sine.cpp)
target_link_libraries(sine PRIVATE jiffy::jiffy)
target_compile_options(sine PRIVATE -Wall -Wextra -Werror)
# The installed headers must be free of warnings too, and a system include would hide those.
set_target_properties(sine PROPERTIES NO_SYSTEM_FROM_IMPORTED ON)

if(EXPECT_COMMAND)
  find_program(command jiffy PATHS ${CMAKE_PREFIX_PATH}/bin NO_DEFAULT_PATH REQUIRED)
  execute_process(COMMAND ${command} info COMMAND_ERROR_IS_FATAL ANY)
endif()
