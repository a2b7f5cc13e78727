/*===- litert.h - The layout of LiteRT's C interface --------------*- C -*-===*
 *
 * LiteRT's packages have no headers. These are the structures that a delegate
 * touches. The fields that it does not use are padding. LiteRT only adds fields
 * at their ends.
 *
 *===----------------------------------------------------------------------===*/

#ifndef LANEWISE_LITERT_H
#define LANEWISE_LITERT_H

#include <stddef.h>
#include <stdint.h>

typedef enum litert_status { LITERT_OK, LITERT_ERROR } litert_status;

/** TfLiteIntArray. LiteRT frees those that it is given with `free`. */
typedef struct litert_ints {
  int size;
  int data[];
} litert_ints;

/** The allocation type of a constant. */
enum { LITERT_CONSTANT = 1 };

/** TfLiteTensor, which must be whole since a context has an array of them. */
typedef struct litert_tensor {
  int type;
  void *data;
  litert_ints *shape;
  uint32_t unused_quantization[2];
  int allocation_type;
  size_t bytes;
  const void *unused_allocation;
  const char *name;
  /** The delegate that writes the tensor. */
  const void *delegate;
  /** -1 unless the data are in a delegate's own memory. */
  int buffer_handle;
  int unused_flags;
  /** 0 if the tensor is not quantized. */
  int quantization_type;
  void *unused_rest[3];
} litert_tensor;

/** The start of TfLiteNode. */
typedef struct litert_node {
  litert_ints *inputs;
  litert_ints *outputs;
  void *unused_lists[2];
  void *user_data;
  /** NULL for an op without options. */
  const void *options;
} litert_node;

typedef struct litert_context litert_context;

/** TfLiteRegistration. It is passed by value, so it has room to spare. */
typedef struct litert_kernel {
  void *(*create)(litert_context *, const char *parameters, size_t);
  void (*destroy)(litert_context *, void *user_data);
  litert_status (*prepare)(litert_context *, litert_node *);
  litert_status (*invoke)(litert_context *, litert_node *);
  void *unused_profiling;
  int32_t opcode;
  const char *name;
  int version;
  uint64_t unused_rest[8];
} litert_kernel;

/** A flag of a delegate: ops may give tensors their shapes as they run. Without
 *  it, LiteRT applies the delegate anew after each change of shapes. */
enum { LITERT_ALLOWS_DYNAMIC_TENSORS = 1 };

/** TfLiteDelegate, with room to spare. */
typedef struct litert_delegate {
  void *unused_data;
  litert_status (*prepare)(litert_context *, struct litert_delegate *);
  void *unused_buffer_functions[3];
  int64_t flags;
  void *unused_rest[4];
} litert_delegate;

/** TfLiteDelegateParams. */
typedef struct litert_subset {
  litert_delegate *delegate;
  litert_ints *nodes, *inputs, *outputs;
} litert_subset;

/** The start of TfLiteContext, which stands for one subgraph. */
struct litert_context {
  size_t tensor_count;
  litert_status (*get_plan)(litert_context *, litert_ints **nodes);
  litert_tensor *tensors;
  void *unused_subgraph;
  litert_status (*resize)(litert_context *, litert_tensor *, litert_ints *);
  void (*report)(litert_context *, const char *format, ...);
  void *unused_add_tensors;
  litert_status (*get_node)(litert_context *, int index, litert_node **,
                            litert_kernel **);
  litert_status (*replace_nodes)(litert_context *, litert_kernel,
                                 const litert_ints *nodes, litert_delegate *);
  /** The interpreter's `num_threads`, or -1. */
  int thread_count;
  uint64_t unused_members[9];
  litert_status (*preview_subsets)(litert_context *, const litert_ints *nodes,
                                   litert_subset **subsets, int *count);
};

#endif /* LANEWISE_LITERT_H */
