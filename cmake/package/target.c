//===- target.c - Makes a C compiler say what it compiles for -------------===//

#if defined(__x86_64__) && defined(__linux__) && !defined(__ANDROID__)
#error lanewise-target=host
#elif !defined(__AARCH64EL__) || !defined(__LP64__)
#error This is not little-endian AArch64.
#elif defined(__ANDROID__)
#error lanewise-target=aarch64-linux-android
#elif defined(__APPLE__)
#error lanewise-target=arm64-apple-macos
#elif defined(__linux__)
#error lanewise-target=aarch64-linux-gnu
#elif defined(__ELF__)
#error lanewise-target=aarch64-none-elf
#endif
