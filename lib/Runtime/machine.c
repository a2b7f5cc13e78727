/*===- machine.c - The CPU's features and its float mode ------------------===*/

#include "internal.h"

#if defined(LANEWISE_CPU_FEATURES)
uint32_t lanewise_get_cpu_features(void) { return LANEWISE_CPU_FEATURES; }

#elif defined(__aarch64__) && defined(__linux__) && __STDC_HOSTED__
#include <sys/auxv.h>

uint32_t lanewise_get_cpu_features(void) {
  unsigned long capabilities = getauxval(AT_HWCAP);
  return (capabilities & HWCAP_ASIMDRDM ? LANEWISE_CPU_RDM : 0) |
         (capabilities & HWCAP_ASIMDDP ? LANEWISE_CPU_DOTPROD : 0) |
         (capabilities & HWCAP_ASIMDHP ? LANEWISE_CPU_FP16 : 0);
}

#elif defined(__aarch64__) && !defined(__APPLE__)
uint32_t lanewise_get_cpu_features(void) {
  uint64_t instructions, processor;
  __asm__("mrs %0, id_aa64isar0_el1" : "=r"(instructions));
  __asm__("mrs %0, id_aa64pfr0_el1" : "=r"(processor));
  return (instructions >> 28 & 15 ? LANEWISE_CPU_RDM : 0) |
         (instructions >> 44 & 15 ? LANEWISE_CPU_DOTPROD : 0) |
         ((processor >> 20 & 15) == 1 ? LANEWISE_CPU_FP16 : 0);
}

#else
/* Every Mac has them all, and code for other hosts needs none. */
uint32_t lanewise_get_cpu_features(void) { return UINT32_MAX; }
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
