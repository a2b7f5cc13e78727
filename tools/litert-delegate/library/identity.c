/*===- identity.c - Tells the delegate's model from others ----------------===*
 *
 * A context shows the wiring, but not the options of ops, such as a stride. So
 * the whole file is compared as well.
 *
 *===----------------------------------------------------------------------===*/

#include "identity.h"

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

static uint64_t hash_types(uint64_t hash, const litert_context *context,
                           const litert_ints *list) {
  for (int i = 0; i < list->size; ++i) {
    const litert_tensor *tensor = &context->tensors[list->data[i]];
    int32_t words[] = {tensor->type,
                       tensor->allocation_type == LITERT_CONSTANT ||
                           tensor->quantization_type != 0};
    hash = lanewise_extend_hash(hash, words, sizeof words);
  }
  return hash;
}

/** The wiring must match. Then each node's only option is its activation. */
static uint64_t hash_details(litert_context *context,
                             const lanewise_subgraph *subgraph) {
  uint64_t hash = LANEWISE_EMPTY_HASH;
  for (size_t i = 0; i < subgraph->part_count; ++i)
    for (int j = 0; j < subgraph->parts[i].node_count; ++j) {
      litert_node *node;
      litert_kernel *kernel;
      if (context->get_node(context, subgraph->parts[i].nodes[j], &node,
                            &kernel))
        return 0;
      int32_t activation = node->options ? *(const int *)node->options : 0;
      hash = lanewise_extend_hash(hash, &activation, sizeof activation);
      hash = hash_types(hash, context, node->inputs);
      hash = hash_types(hash, context, node->outputs);
    }
  return hash;
}

/** In another model, the address may be unreadable. So the bytes go through a
 *  pipe, which gives an error where a plain read would crash. */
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

static bool has_file(const litert_context *context,
                     const lanewise_subgraph *subgraph) {
  const lanewise_manifest *manifest = &lanewise_delegate_manifest;
  lanewise_anchor anchor = subgraph->anchor;
  if (anchor.tensor >= context->tensor_count)
    return false;
  const litert_tensor *tensor = &context->tensors[anchor.tensor];
  uintptr_t start =
      (anchor.kind == LANEWISE_NAME_ANCHOR ? (uintptr_t)tensor->name
                                           : (uintptr_t)tensor->data) -
      anchor.offset;
  /* A model may have hundreds of subgraphs. So the whole file is read only for
   * those that are compiled. */
  return has_hash(start, manifest->head_bytes, manifest->head_hash) &&
         (subgraph->part_count == 0 ||
          has_hash(start, manifest->file_bytes, manifest->file_hash));
}

const lanewise_subgraph *lanewise_identify(litert_context *context) {
  const lanewise_manifest *manifest = &lanewise_delegate_manifest;
  uint64_t wiring = hash_wiring(context);
  for (size_t i = 0; i < manifest->subgraph_count; ++i) {
    const lanewise_subgraph *subgraph = &manifest->subgraphs[i];
    if (subgraph->wiring_hash == wiring &&
        (subgraph->anchor.kind == LANEWISE_NO_ANCHOR
             ? hash_details(context, subgraph) == subgraph->detail_hash
             : has_file(context, subgraph)))
      return subgraph;
  }
  return NULL;
}
