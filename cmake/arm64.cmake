# Cross-builds for AArch64 with Debian's toolchain and its `:arm64` packages.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
# A Cortex-A53 has nothing beyond ARMv8.0, so any later instruction would stop the tests.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu cortex-a53)
