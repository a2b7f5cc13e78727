/*===- arc4random.c - What LLVM needs of glibc 2.36 ---------------*- C -*-===*/

#include <stdint.h>
#include <time.h>
#include <unistd.h>

/** LLVM uses it for the names of temporary files, and tries again on a clash.
 */
uint32_t arc4random(void) {
  uint32_t value = 0;
  return getentropy(&value, sizeof value) ? (uint32_t)clock() : value;
}
