/*===- identity.c - Tells the delegate's model from others ----------------===*
 *
 * A context shows the wiring, but not the options of ops, such as a stride. So
 * the whole file is compared as well.
 *
 *===----------------------------------------------------------------------===*/

#include "identity.h"

#include "manifest.h"

#include <unistd.h>

static uint64_t hash_list(uint64_t hash, const litert_ints *list) {
  hash = lanewise_extend_hash(hash, &list->size, sizeof(int));
  return lanewise_extend_hash(hash, list->data, list->size * sizeof(int));
}

static uint64_t hash_wiring(litert_context *context) {
  litert_ints *plan;
  if (context->get_plan(context, &plan))
    return 0;
  uint64_t hash = LANEWISE_EMPTY_HASH;
  for (int i = 0; i < plan->size; ++i) {
    litert_node *node;
    litert_kernel *kernel;
    if (context->get_node(context, plan->data[i], &node, &kernel))
      return 0;
    hash = lanewise_extend_hash(hash, &kernel->opcode, sizeof kernel->opcode);
    hash = hash_list(hash_list(hash, node->inputs), node->outputs);
  }
  return hash;
}

/** Another model may end sooner. So the bytes go through a pipe, where an
 *  address that cannot be read is an error and not a crash. */
static bool has_hash(uintptr_t address, size_t bytes, uint64_t expected) {
  int ends[2];
  if (pipe(ends))
    return false;
  uint64_t hash = LANEWISE_EMPTY_HASH;
  for (char piece[4096]; bytes > 0;) {
    ssize_t count = write(ends[1], (const void *)address,
                          bytes < sizeof piece ? bytes : sizeof piece);
    if (count <= 0 || read(ends[0], piece, sizeof piece) != count)
      break;
    hash = lanewise_extend_hash(hash, piece, count);
    address += count;
    bytes -= count;
  }
  close(ends[0]);
  close(ends[1]);
  return bytes == 0 && hash == expected;
}

static bool has_file(const litert_context *context) {
  const lanewise_manifest *manifest = &lanewise_delegate_manifest;
  if (manifest->anchor.tensor >= context->tensor_count)
    return false;
  const litert_tensor *tensor = &context->tensors[manifest->anchor.tensor];
  uintptr_t anchor = manifest->anchor.is_name ? (uintptr_t)tensor->name
                                              : (uintptr_t)tensor->data;
  return has_hash(anchor - manifest->anchor.offset, manifest->file_bytes,
                  manifest->file_hash);
}

lanewise_identity lanewise_identify(litert_context *context) {
  const lanewise_manifest *manifest = &lanewise_delegate_manifest;
  uint64_t wiring = hash_wiring(context);
  if (wiring == manifest->wiring_hashes[manifest->subgraph] &&
      has_file(context))
    return LANEWISE_COMPILED_SUBGRAPH;
  for (size_t i = 0; i < manifest->subgraph_count; ++i)
    if (i != manifest->subgraph && wiring == manifest->wiring_hashes[i])
      return LANEWISE_OTHER_SUBGRAPH;
  return LANEWISE_OTHER_MODEL;
}
