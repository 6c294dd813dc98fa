# Tests on the back ends that are too slow for all of them: the GPUs', and `native` under an emulator.
# Every run takes a sample. The configuration `Whole` takes all.

# Runs some of a program's tests on one back end. The remaining arguments are their environment.
function(jiffy_test_on backend name program filter)
  if(name MATCHES "_whole$")
    set(only CONFIGURATIONS Whole)
  elseif(name MATCHES "_sanitized$")
    set(only CONFIGURATIONS Sanitized)
  endif()
  add_test(NAME ${name} COMMAND ${program} --gtest_filter=${filter} ${only})
  set(cache ${CMAKE_CURRENT_BINARY_DIR}/cache)
  set(environment
    JIFFY_TEST_BACKENDS=${backend} JIFFY_CACHE_DIR=${cache} POCL_CACHE_DIR=${cache}/pocl ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 86400 COST 20)
endfunction()

# A test that fails, in the place of those that cannot be built.
function(jiffy_test_missing name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "${reason}, which ./dev test installs")
  set_tests_properties(${name} PROPERTIES WILL_FAIL ON)
endfunction()

# In shards, which use more cores. PoCL before 4.0 also never unmaps a kernel, and aborts after some
# 20,000 of them, so each property of the random programs needs a process to itself.
function(jiffy_test_all_on backend prefix)
  set(names table pitfalls backend programs)
  set(programs table_test pitfalls_test backend_test backend_test)
  set(filters * * -RandomPrograms.* RandomPrograms.*)
  foreach(name program filter IN ZIP_LISTS names programs filters)
    foreach(shard RANGE 7)
      jiffy_test_on(${backend} ${prefix}_${name}_${shard}_whole ${program} ${filter}
        GTEST_TOTAL_SHARDS=8 GTEST_SHARD_INDEX=${shard} ${ARGN})
    endforeach()
  endforeach()
endfunction()

if(CMAKE_CROSSCOMPILING)
  jiffy_test_on(native arm64_table_sample table_test EachBackEnd.* JIFFY_TEST_ONE_IN=4)
  jiffy_test_on(native arm64_programs_sample backend_test
    *MeanTheSameHoweverTheyRun:*Loops*:NativeLanes.*:NativeStart.*:*RaggedEnds*:*WideArray*
    RC_PARAMS=max_success=80)
  # QEMU 7.2 cannot start a thread in a forked child.
  jiffy_test_all_on(native arm64 JIFFY_THREADS=1 JIFFY_CC=aarch64-linux-gnu-gcc
    JIFFY_TEST_EMULATED=1)
  return()
endif()

function(jiffy_test_gpu backend prefix)
  jiffy_test_on(${backend} ${prefix}_devices gpu_test * ${ARGN})
  jiffy_test_on(${backend} ${prefix}_table_sample table_test EachBackEnd.* JIFFY_TEST_ONE_IN=100 ${ARGN})
  jiffy_test_on(${backend} ${prefix}_programs_sample backend_test *OnAGpu RC_PARAMS=max_success=10 ${ARGN})
  jiffy_test_on(${backend} ${prefix}_linalg_sample linalg_test Linalg.ABadMatrix*:Linalg.Factorisations* ${ARGN})
  jiffy_test_on(${backend} ${prefix}_complex_sample ops_test ComplexSample.State* ${ARGN})
  jiffy_test_on(${backend} ${prefix}_complex_whole ops_test ComplexSample.* ${ARGN})
  jiffy_test_on(${backend} ${prefix}_fft_whole fft_test Fft.* ${ARGN})
  jiffy_test_on(${backend} ${prefix}_linalg_whole linalg_test Linalg.*:LinalgSample.* ${ARGN})
  jiffy_test_on(${backend} ${prefix}_devices_whole gpu_test * ${ARGN})
  jiffy_test_all_on(${backend} ${prefix} ${ARGN})
endfunction()

jiffy_test_gpu(opencl opencl)

# PoCL runs a group's threads in turn, and so hides races. Oclgrind simulates a device, and prints
# them. It lacks some of the intrinsics that optimising brings in.
find_library(JIFFY_OCLGRIND oclgrind-rt-icd PATH_SUFFIXES oclgrind)
function(jiffy_test_on_oclgrind name program filter)
  jiffy_test_on(opencl ${name} ${program} ${filter} OCL_ICD_VENDORS=${JIFFY_OCLGRIND}
    OCLGRIND_DATA_RACES=1 OCLGRIND_CHECK_API=1 OCLGRIND_BUILD_OPTIONS=-cl-opt-disable ${ARGN})
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "Kernel: jf_;Oclgrind - ")
endfunction()
if(JIFFY_OCLGRIND)
  jiffy_test_on_oclgrind(oclgrind_programs_sample backend_test *OnAGpu RC_PARAMS=max_success=10)
  # It remembers every access, and the longest sums make over 10 GB of them.
  jiffy_test_on_oclgrind(oclgrind_kernels_whole gpu_test GpuKernels.*-*SumAMillion*)
  jiffy_test_on_oclgrind(oclgrind_programs_whole backend_test *OnAGpu)
else()
  jiffy_test_missing(oclgrind "There is no Oclgrind")
endif()

jiffy_test_on(cuda cuda_devices_whole gpu_test *)
jiffy_test_all_on(cuda cuda)

if(DEFINED ENV{JIFFY_CUDA_WHEELS})
  set(CUDAToolkit_VERSION_MAJOR 13)
  set(CUDAToolkit_INCLUDE_DIRS $ENV{JIFFY_CUDA_WHEELS}/include)
  set(CUDA_nvrtc_LIBRARY $ENV{JIFFY_CUDA_WHEELS}/lib/libnvrtc.so.13)
else()
  find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT EXISTS "${CUDA_nvrtc_LIBRARY}")
  jiffy_test_missing(stand_in "There is no CUDA toolkit")
  return()
endif()
get_filename_component(nvrtc_folder ${CUDA_nvrtc_LIBRARY} DIRECTORY)
# For gpu/bundle/pack.py.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/nvrtc_folder.txt ${nvrtc_folder})
file(GLOB sources CONFIGURE_DEPENDS stand_in/*.cpp)
add_library(cuda_stand_in SHARED ${sources})
set(folder ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
set_target_properties(cuda_stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
target_include_directories(cuda_stand_in PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_compile_options(cuda_stand_in PRIVATE -O1)
target_link_libraries(cuda_stand_in PRIVATE ${CMAKE_DL_LIBS})
file(MAKE_DIRECTORY ${folder})
foreach(name IN ITEMS cuda.so.1 nvrtc.so.${CUDAToolkit_VERSION_MAJOR} cublas.so.${CUDAToolkit_VERSION_MAJOR})
  file(CREATE_LINK libcuda_stand_in.so ${folder}/lib${name} SYMBOLIC)
endforeach()
foreach(target IN ITEMS cuda_stand_in gpu_test)
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(${target} PRIVATE JIFFY_REAL_NVRTC="${CUDA_nvrtc_LIBRARY}")
endforeach()
jiffy_test_gpu(cuda stand_in LD_LIBRARY_PATH=${folder} CUDA_PATH=${folder})
if(TARGET gpu_sanitized)
  add_dependencies(gpu_sanitized cuda_stand_in)
  # Under ASan, NVRTC does not find the library that lies beside it.
  jiffy_test_on(cuda stand_in_sanitized gpu_sanitized StandIn.*:GpuMemory.*:*Loops*:*Show*:*FirstBad*
    LD_LIBRARY_PATH=${folder}:${nvrtc_folder} CUDA_PATH=${folder})
endif()
