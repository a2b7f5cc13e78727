/*===- manifest.h - What a delegate knows of its model ------------*- C -*-===*/

#ifndef LANEWISE_MANIFEST_H
#define LANEWISE_MANIFEST_H

#include "lanewise/runtime.h"

#include <stdbool.h>

/** Some nodes, and the code that takes their place. */
typedef struct lanewise_part {
  const lanewise_model *model;
  int node_count;
  const int *nodes;
  /** LiteRT's numbers for the model's inputs, and then for its outputs. */
  const int *tensors;
} lanewise_part;

/** LiteRT does not show a delegate the file, but points into it. */
typedef struct lanewise_anchor {
  size_t tensor;
  /** Whether the pointer is the tensor's name, and not its data. */
  bool is_name;
  size_t offset;
} lanewise_anchor;

typedef struct lanewise_manifest {
  size_t file_bytes;
  uint64_t file_hash;
  lanewise_anchor anchor;
  /** For each subgraph, the hash of each node's opcode and then of its lists of
   *  inputs and outputs, each after its length. All these are `int32_t`. */
  const uint64_t *wiring_hashes;
  size_t subgraph_count;
  /** The one that holds the anchor and the parts. */
  size_t subgraph;
  const lanewise_part *parts;
  size_t part_count;
} lanewise_manifest;

extern const lanewise_manifest lanewise_delegate_manifest;

#define LANEWISE_EMPTY_HASH UINT64_C(0xcbf29ce484222325)

/** FNV-1a. */
static inline uint64_t lanewise_extend_hash(uint64_t hash, const void *bytes,
                                            size_t count) {
  for (size_t i = 0; i < count; ++i)
    hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
  return hash;
}

#endif /* LANEWISE_MANIFEST_H */
