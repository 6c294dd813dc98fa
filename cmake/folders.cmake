# The library's folders under src/ and include/jiffy/. Each may include only those before it.
set(JIFFY_COMPILER_FOLDERS
  base graph optimize kernel schedule runtime backend/reference backend/native backend/source
  backend/cc backend/gpu backend/opencl backend/cuda compile)
set(JIFFY_ARRAY_FOLDERS tensor ops transform linalg fft special sampling everyday)
set(JIFFY_TOOLKIT_FOLDERS integrate nn optim io onnx data plot train)
set(JIFFY_FOLDERS ${JIFFY_COMPILER_FOLDERS} ${JIFFY_ARRAY_FOLDERS} ${JIFFY_TOOLKIT_FOLDERS})

# Those that a user could have written: of other folders, they include only public headers.
set(JIFFY_USER_LEVEL_FOLDERS ${JIFFY_TOOLKIT_FOLDERS})
# They may also use what only fills a gap in the standard library.
set(JIFFY_UTILITY_HEADERS base/os.hpp base/utf8.hpp io/file.hpp)

# Programs outside src/, under the same rule.
set(JIFFY_FRONT_ENDS cli bench examples tools python)
