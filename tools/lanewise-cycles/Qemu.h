//===- Qemu.h - QEMU's interface for plugins --------------------*- C++ -*-===//
//
// The part that is used, as QEMU 9.1 to 10.2 have it. No package has its
// header.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_TOOLS_CYCLES_QEMU_H
#define LANEWISE_TOOLS_CYCLES_QEMU_H

#include <cstddef>
#include <cstdint>

namespace qemu {

struct Block;
struct Instruction;
/// GLib's.
struct Array {
  void *data;
  unsigned length;
};
struct Register {
  void *handle;
  const char *name, *feature;
};
using Callback = void (*)(unsigned thread, void *data);
using AccessCallback = void (*)(unsigned thread, uint32_t info,
                                uint64_t address, void *data);
enum RegisterUse { NoRegisters = 0, ReadsRegisters = 1 };
enum Accesses { LoadsAndStores = 3 };

extern "C" {
void qemu_plugin_register_vcpu_init_cb(uint64_t id,
                                       void (*)(uint64_t, unsigned));
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*)(uint64_t, Block *));
void qemu_plugin_register_vcpu_insn_exec_cb(Instruction *, Callback,
                                            RegisterUse, void *data);
void qemu_plugin_register_vcpu_mem_cb(Instruction *, AccessCallback,
                                      RegisterUse, Accesses, void *data);
size_t qemu_plugin_tb_n_insns(const Block *);
Instruction *qemu_plugin_tb_get_insn(const Block *, size_t index);
size_t qemu_plugin_insn_data(const Instruction *, void *out, size_t size);
uint64_t qemu_plugin_insn_vaddr(const Instruction *);
unsigned qemu_plugin_mem_size_shift(uint32_t info);
bool qemu_plugin_mem_is_store(uint32_t info);
Array *qemu_plugin_get_registers();
int qemu_plugin_read_register(void *handle, Array *bytes);
Array *g_byte_array_new();
Array *g_byte_array_set_size(Array *, unsigned length);
}

} // namespace qemu

#endif // LANEWISE_TOOLS_CYCLES_QEMU_H
