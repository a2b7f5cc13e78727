/*===- descriptor.h - What an object tells the runtime --------------------===*
 *
 * The layout of NAME_descriptor, which the compiler writes and the runtime
 * reads; applications need only runtime.h. It holds no pointer, so it is
 * read-only data that no loader has to touch. New versions only append fields.
 *
 *===----------------------------------------------------------------------===*/

#ifndef LANEWISE_DESCRIPTOR_H
#define LANEWISE_DESCRIPTOR_H

#include "lanewise/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Bytes from the start of the lanewise_model. */
typedef int32_t lanewise_offset;

/** A constant if not negative. Else its negation is the offset of a
 *  lanewise_product or, if odd, one more than that of a lanewise_formula. */
typedef int64_t lanewise_extent;

typedef struct lanewise_input_dimension {
  uint32_t input;
  uint32_t axis;
} lanewise_input_dimension;

/** `factor` times some dimensions of the inputs. */
typedef struct lanewise_product {
  int64_t factor;
  uint32_t count;
  /** lanewise_input_dimension[count] */
  lanewise_offset dimensions;
} lanewise_product;

enum lanewise_formula_op {
  LANEWISE_FORMULA_ADD,
  LANEWISE_FORMULA_MULTIPLY,
  /** Rounds down. The divisor is positive. */
  LANEWISE_FORMULA_DIVIDE,
  LANEWISE_FORMULA_MINIMUM,
  LANEWISE_FORMULA_MAXIMUM,
  /** The number `lhs` itself, which may be negative. */
  LANEWISE_FORMULA_NUMBER
};

/** From version 3: `op` on two extents. */
typedef struct lanewise_formula {
  /** A lanewise_formula_op. */
  int64_t op;
  lanewise_extent lhs;
  lanewise_extent rhs;
} lanewise_formula;

/** The open dimensions must make `value` 0, or else not negative. */
typedef struct lanewise_condition {
  lanewise_extent value;
  uint32_t is_equality;
  /** The condition as a string, for messages. */
  lanewise_offset text;
} lanewise_condition;

/** A run of the state before the first call: copies of one pattern. */
typedef struct lanewise_state_run {
  uint64_t offset;
  uint64_t bytes;
  uint32_t pattern_bytes;
  lanewise_offset pattern;
} lanewise_state_run;

/** An input or an output. */
typedef struct lanewise_port {
  /** A string that ends in NUL. */
  lanewise_offset name;
  int32_t type;
  int32_t rank;
  /** lanewise_extent[rank] */
  lanewise_offset shape;
  /** -1 unless each index along this axis has its own scale. */
  int32_t quantized_axis;
  /** 0 for a plain tensor. */
  uint32_t scale_count;
  /** float[scale_count] and int32_t[scale_count] */
  lanewise_offset scales;
  lanewise_offset zero_points;
} lanewise_port;

/** How a port's elements may lie in memory. */
typedef struct lanewise_port_layout {
  /** How many of the first axes have strides that the entry follows. */
  int32_t strided_axes;
  uint32_t alias_count;
  /** uint32_t[alias_count]: the inputs whose place this output may take. */
  lanewise_offset aliases;
} lanewise_port_layout;

/** Of `output`, only so many entries along `axis` are used as the output
 * `count` says. */
typedef struct lanewise_counted_axis {
  uint32_t output;
  uint32_t axis;
  uint32_t count;
} lanewise_counted_axis;

enum lanewise_model_flag {
  /** The rounding mode, or flushing subnormals, can change a result. */
  LANEWISE_MODEL_COMPUTES_FLOATS = 1 << 0,
  /** The descriptor has the fields that list counts. */
  LANEWISE_MODEL_LISTS_COUNTS = 1 << 1
};

/** What the code needs beyond Armv8.0-A, or beyond the first x86-64. */
enum lanewise_cpu_feature {
  LANEWISE_CPU_RDM = 1 << 0,
  LANEWISE_CPU_DOTPROD = 1 << 1,
  LANEWISE_CPU_FP16 = 1 << 2,
  LANEWISE_CPU_I8MM = 1 << 3,
  /** The levels of the x86-64 psABI. */
  LANEWISE_CPU_X86_64_V2 = 1 << 28,
  LANEWISE_CPU_X86_64_V3 = 1 << 29,
  LANEWISE_CPU_X86_64_V4 = 1 << 30
};

/** The lanewise_cpu_feature bits of the CPU that runs this. */
uint32_t lanewise_get_cpu_features(void);

/** Runs the model on handles that were validated, with a whole context. */
typedef void lanewise_entry(const lanewise_tensor *inputs,
                            const lanewise_tensor *outputs,
                            const lanewise_context *context);

struct lanewise_model {
  uint32_t abi_version;
  /** A lanewise_entry. */
  lanewise_offset entry;
  lanewise_offset name;
  /** lanewise_cpu_feature bits. */
  uint32_t cpu_features;
  uint32_t input_count;
  uint32_t output_count;
  /** lanewise_port[input_count + output_count] */
  lanewise_offset ports;
  /** lanewise_extent[workspace_term_count], whose sum is its size in bytes. */
  lanewise_offset workspace_terms;
  uint32_t workspace_term_count;

  /* From version 2: */
  /** lanewise_model_flag bits. */
  uint32_t flags;
  /** lanewise_port_layout[input_count + output_count] */
  lanewise_offset layouts;

  /* From version 3: */
  uint32_t condition_count;
  /** lanewise_condition[condition_count] */
  lanewise_offset conditions;
  uint32_t state_run_count;
  /** lanewise_state_run[state_run_count], in order. The last ends the state. */
  lanewise_offset state_runs;

  /* With LANEWISE_MODEL_LISTS_COUNTS: */
  uint32_t counted_axis_count;
  /** lanewise_counted_axis[counted_axis_count] */
  lanewise_offset counted_axes;
};

#ifdef __cplusplus
}
#endif

#endif /* LANEWISE_DESCRIPTOR_H */
