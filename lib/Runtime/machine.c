/*===- machine.c - The CPU's features and its float mode ------------------===*/

#include "internal.h"

#if defined(LANEWISE_CPU_FEATURES)
uint32_t lanewise_get_cpu_features(void) { return LANEWISE_CPU_FEATURES; }

#elif defined(__aarch64__) && defined(__linux__) && __STDC_HOSTED__
#include <sys/auxv.h>

uint32_t lanewise_get_cpu_features(void) {
  /* HWCAP2_I8MM, which older headers lack. */
  enum { HAS_I8MM = 1 << 13 };
  unsigned long capabilities = getauxval(AT_HWCAP);
  return (capabilities & HWCAP_ASIMDRDM ? LANEWISE_CPU_RDM : 0) |
         (capabilities & HWCAP_ASIMDDP ? LANEWISE_CPU_DOTPROD : 0) |
         (capabilities & HWCAP_ASIMDHP ? LANEWISE_CPU_FP16 : 0) |
         (getauxval(AT_HWCAP2) & HAS_I8MM ? LANEWISE_CPU_I8MM : 0);
}

#elif defined(_M_ARM64) && !defined(__aarch64__)
#error                                                                         \
    "Build the runtime with Clang or clang-cl, which can read the float mode."

#elif defined(__aarch64__) && defined(_WIN32)
__declspec(dllimport) int IsProcessorFeaturePresent(unsigned long);

uint32_t lanewise_get_cpu_features(void) {
  /* Every Windows core with the dot product also has RDM and FP16. */
  enum { HAS_DOT_PRODUCT = 43, HAS_I8MM = 66 };
  return (IsProcessorFeaturePresent(HAS_DOT_PRODUCT)
              ? LANEWISE_CPU_RDM | LANEWISE_CPU_DOTPROD | LANEWISE_CPU_FP16
              : 0) |
         (IsProcessorFeaturePresent(HAS_I8MM) ? LANEWISE_CPU_I8MM : 0);
}

#elif defined(__aarch64__) && !defined(__APPLE__)
uint32_t lanewise_get_cpu_features(void) {
  uint64_t instructions, later, processor;
  __asm__("mrs %0, id_aa64isar0_el1" : "=r"(instructions));
  __asm__("mrs %0, id_aa64isar1_el1" : "=r"(later));
  __asm__("mrs %0, id_aa64pfr0_el1" : "=r"(processor));
  return (instructions >> 28 & 15 ? LANEWISE_CPU_RDM : 0) |
         (instructions >> 44 & 15 ? LANEWISE_CPU_DOTPROD : 0) |
         ((processor >> 20 & 15) == 1 ? LANEWISE_CPU_FP16 : 0) |
         (later >> 52 & 15 ? LANEWISE_CPU_I8MM : 0);
}

#elif defined(__aarch64__)
int sysctlbyname(const char *, void *, size_t *, void *, size_t);

static bool has_feature(const char *name) {
  int answer = 0;
  size_t size = sizeof answer;
  sysctlbyname(name, &answer, &size, NULL, 0);
  return answer;
}

uint32_t lanewise_get_cpu_features(void) {
#ifdef __ENVIRONMENT_IPHONE_OS_VERSION_MIN_REQUIRED__
  uint32_t features =
      (has_feature("hw.optional.arm.FEAT_RDM") ? LANEWISE_CPU_RDM : 0) |
      (has_feature("hw.optional.arm.FEAT_DotProd") ? LANEWISE_CPU_DOTPROD : 0) |
      (has_feature("hw.optional.arm.FEAT_FP16") ? LANEWISE_CPU_FP16 : 0);
#else
  /* Every Mac has these. */
  uint32_t features =
      LANEWISE_CPU_RDM | LANEWISE_CPU_DOTPROD | LANEWISE_CPU_FP16;
#endif
  return features |
         (has_feature("hw.optional.arm.FEAT_I8MM") ? LANEWISE_CPU_I8MM : 0);
}

#elif defined(__x86_64__)
#include <cpuid.h>
#include <stdatomic.h>

typedef struct cpuid_leaf {
  unsigned eax, ebx, ecx, edx;
} cpuid_leaf;

/** All zeros if the CPU has no such leaf. */
static cpuid_leaf read_leaf(unsigned number) {
  cpuid_leaf leaf = {0};
  __get_cpuid_count(number, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
  return leaf;
}

static bool has_all(unsigned bits, unsigned wanted) {
  return (bits & wanted) == wanted;
}

static uint32_t ask_cpu(void) {
  /* The registers that the system saves, as bits of XCR0. */
  enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE6 };
  unsigned basic = read_leaf(1).ecx, extended = read_leaf(7).ebx, saved = 0;
  if (basic & bit_OSXSAVE)
    __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  bool v2 = has_all(basic, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 |
                               bit_POPCNT);
  bool v3 = v2 && has_all(saved, SAVES_YMM) &&
            has_all(basic, bit_AVX | bit_F16C | bit_FMA | bit_MOVBE) &&
            has_all(extended, bit_AVX2 | bit_BMI | bit_BMI2) &&
            has_all(read_leaf(0x80000001).ecx, bit_LZCNT);
  bool v4 = v3 && has_all(saved, SAVES_ZMM) &&
            has_all(extended, bit_AVX512F | bit_AVX512BW | bit_AVX512CD |
                                  bit_AVX512DQ | bit_AVX512VL);
  return (v2 ? LANEWISE_CPU_X86_64_V2 : 0) | (v3 ? LANEWISE_CPU_X86_64_V3 : 0) |
         (v4 ? LANEWISE_CPU_X86_64_V4 : 0);
}

uint32_t lanewise_get_cpu_features(void) {
  /* In a virtual machine, each CPUID takes longer than a small model. */
  static _Atomic uint32_t known = UINT32_MAX;
  if (known == UINT32_MAX)
    known = ask_cpu();
  return known;
}

#else
uint32_t lanewise_get_cpu_features(void) { return 0; }
#endif

#if defined(__aarch64__)
/* FIZ, AH, FZ16, RMode, FZ and AHP. */
enum { MODE_BITS = 3 | 1 << 19 | 7 << 22 | 1 << 26 };

static uint32_t read_control(void) {
  uint64_t control;
  __asm__ volatile("mrs %0, fpcr" : "=r"(control));
  return (uint32_t)control;
}

static void write_control(uint32_t control) {
  __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)control) : "memory");
}

#elif defined(__x86_64__)
/* DAZ, RC and FTZ. */
enum { MODE_BITS = 1 << 6 | 7 << 13 };

static uint32_t read_control(void) {
  uint32_t control;
  __asm__ volatile("stmxcsr %0" : "=m"(control));
  return control;
}

static void write_control(uint32_t control) {
  __asm__ volatile("ldmxcsr %0" : : "m"(control) : "memory");
}

#else
/* No model runs here, but the handles are still of use. */
enum { MODE_BITS = 0 };
static uint32_t read_control(void) { return 0; }
static void write_control(uint32_t control) { (void)control; }
#endif

uint32_t lanewise_get_float_mode(void) { return read_control() & MODE_BITS; }

void lanewise_set_float_mode(uint32_t mode) {
  write_control((read_control() & ~(uint32_t)MODE_BITS) | mode);
}
