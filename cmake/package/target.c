//===- target.c - Makes a C compiler say what it compiles for -------------===//

#if defined(__x86_64__) && defined(__ANDROID__)
#error lanewise-target=x86_64-linux-android
#elif defined(__x86_64__) && defined(__linux__) && defined(__LP64__)
#error lanewise-target=x86_64-linux-gnu
#elif defined(_WIN32) && defined(__aarch64__) && defined(__MINGW32__)
#error lanewise-target=aarch64-windows-gnu
#elif defined(_WIN32) && (defined(__aarch64__) || defined(_M_ARM64))
#error lanewise-target=aarch64-windows-msvc
#elif !defined(__AARCH64EL__) || !defined(__LP64__)
#error This is not little-endian AArch64.
#elif defined(__ANDROID__)
#error lanewise-target=aarch64-linux-android
#elif defined(__ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__)
#error lanewise-target=arm64-apple-macos
#elif defined(__ENVIRONMENT_IPHONE_OS_VERSION_MIN_REQUIRED__)
#if __is_target_environment(simulator)
#error lanewise-target=arm64-apple-ios-simulator
#elif !__is_target_environment(macabi)
#error lanewise-target=arm64-apple-ios
#endif
#elif defined(__linux__)
#error lanewise-target=aarch64-linux-gnu
#elif defined(__ELF__)
#error lanewise-target=aarch64-none-elf
#endif
