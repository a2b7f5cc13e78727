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

typedef enum lanewise_anchor_kind {
  LANEWISE_NO_ANCHOR,
  LANEWISE_NAME_ANCHOR,
  LANEWISE_DATA_ANCHOR
} lanewise_anchor_kind;

/** LiteRT does not show a delegate the file. But a tensor's name or data points
 *  into it, at a known offset. */
typedef struct lanewise_anchor {
  lanewise_anchor_kind kind;
  size_t tensor;
  size_t offset;
} lanewise_anchor;

typedef struct lanewise_subgraph {
  /** Of each node's opcode and then its lists of inputs and outputs, each after
   *  its length. All these are `int32_t`. */
  uint64_t wiring_hash;
  lanewise_anchor anchor;
  /** Used if there is no anchor. For each node of the parts, it covers the
   *  fused activation, and then two words for each input and output: its type,
   *  and whether it is constant or quantized. */
  uint64_t detail_hash;
  const lanewise_part *parts;
  size_t part_count;
} lanewise_subgraph;

typedef struct lanewise_manifest {
  /** Of the whole file, and of its first bytes. */
  size_t file_bytes, head_bytes;
  uint64_t file_hash, head_hash;
  /** Those with an anchor come first, and then those with parts. */
  const lanewise_subgraph *subgraphs;
  size_t subgraph_count;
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
