/*===- compiler.h - The compiler's C API --------------------------*- C -*-===*
 *
 * Compiles models from memory. No function prints, exits or aborts. Functions,
 * options and statuses are only ever added. docs/c-api.md is the manual.
 *
 *===----------------------------------------------------------------------===*/

#ifndef LANEWISE_COMPILER_H
#define LANEWISE_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** "0.1.0": the release of the library. */
const char *lanewise_compiler_version(void);

/** These numbers never change. Each failure comes with an error diagnostic,
 *  if there is a compiler to report it and memory to do so. */
typedef enum lanewise_compiler_status {
  LANEWISE_COMPILER_OK = 0,
  /** A NULL, an unknown option, or an artifact of the wrong kind. */
  LANEWISE_COMPILER_INVALID_ARGUMENT = 1,
  /** The model is not valid, not supported, or does not fit the options. */
  LANEWISE_COMPILER_REFUSED = 2,
  LANEWISE_COMPILER_OUT_OF_MEMORY = 3,
  LANEWISE_COMPILER_INTERNAL_ERROR = 4
} lanewise_compiler_status;

/*===----------------------------------------------------------------------===*
 * Diagnostics
 *===----------------------------------------------------------------------===*/

typedef enum lanewise_severity {
  LANEWISE_SEVERITY_ERROR = 0,
  LANEWISE_SEVERITY_WARNING = 1,
  LANEWISE_SEVERITY_NOTE = 2
} lanewise_severity;

/** No string is NULL, and each lives until the handler returns. Later versions
 *  add fields at the end. */
typedef struct lanewise_diagnostic {
  /** A lanewise_severity. */
  int32_t severity;
  /** From 1; 0 where the place is a whole file. */
  uint32_t line;
  uint32_t column;
  const char *file;
  /** The model's name of the op or tensor; may be empty. */
  const char *name;
  const char *message;
  /** All of the above and any notes, as the commands print them: UTF-8 with
   *  control characters escaped, and without a final newline. */
  const char *text;
} lanewise_diagnostic;

/** Is called on the caller's thread, before the function at fault returns. */
typedef void lanewise_diagnostic_handler(void *state,
                                         const lanewise_diagnostic *diagnostic);

/*===----------------------------------------------------------------------===*
 * Compiling
 *===----------------------------------------------------------------------===*/

/** Options and a handler. Threads may compile with one at the same time, while
 *  none sets an option. */
typedef struct lanewise_compiler lanewise_compiler;

/** What one compile made. It may outlive its compiler. */
typedef struct lanewise_artifact lanewise_artifact;

/** `handler` may be NULL. Gives NULL if memory is short. */
lanewise_compiler *
lanewise_compiler_create(lanewise_diagnostic_handler *handler, void *state);
void lanewise_compiler_destroy(lanewise_compiler *compiler);

/** Sets a flag of `lanewise compile`, named without its dashes: "cpu" to
 *  "cortex-a55", say. A switch takes "true" or "false". A flag that may repeat
 *  gains a value; any other is replaced. The strings are copied. With the
 *  switch "archive", an artifact's object is a static library that holds it,
 *  and with "shared" a shared library, which needs a linker on the PATH. */
lanewise_compiler_status
lanewise_compiler_set_option(lanewise_compiler *compiler, const char *name,
                             const char *value);

/** Makes each later compile a chain: this model takes the outputs of the one
 *  before it. The arguments are those of lanewise_compile, and are copied. */
lanewise_compiler_status
lanewise_compiler_append_model(lanewise_compiler *compiler,
                               const char *file_name, const void *bytes,
                               size_t size);

/** Lets MLIR models call a model in MLIR, whose bytes are copied. They declare
 *  it as a function `name` without a body. */
lanewise_compiler_status
lanewise_compiler_define_function(lanewise_compiler *compiler, const char *name,
                                  const void *bytes, size_t size);

/** Compiles the `size` bytes of a TFLite, ONNX or MLIR model. Diagnostics cite
 *  `file_name`, its extension tells the format, and ONNX's external data lies
 *  beside it; if it is NULL, the bytes tell. `*artifact` is NULL on failure. */
lanewise_compiler_status lanewise_compile(const lanewise_compiler *compiler,
                                          const char *file_name,
                                          const void *bytes, size_t size,
                                          lanewise_artifact **artifact);

typedef enum lanewise_support {
  LANEWISE_NODE_SUPPORTED = 0,
  LANEWISE_NODE_UNSUPPORTED = 1,
  /** The op is known, but the type or shape of one of its inputs is not. */
  LANEWISE_NODE_UNDECIDED = 2
} lanewise_support;

/** No string is NULL, and each lives until the handler returns. Later versions
 *  add fields at the end. */
typedef struct lanewise_node {
  /** A lanewise_support. */
  int32_t support;
  /** Its place in the graph. For ONNX, that is after the nodes were sorted and
   *  the model's functions inlined. */
  uint32_t index;
  /** The model's name of the node, or else of its first output. */
  const char *name;
  /** As the format spells it: "CONV_2D", or "com.example.Blur". */
  const char *op;
  /** Empty if the node is supported. */
  const char *reason;
} lanewise_node;

typedef void lanewise_node_handler(void *state, const lanewise_node *node);

/** Tells `handler` of each node that the outputs of a TFLite or ONNX model
 *  need, in order and on the caller's thread. It compiles nothing, and an
 *  unsupported node is no failure. The model is given as to lanewise_compile.
 */
lanewise_compiler_status lanewise_list_nodes(const lanewise_compiler *compiler,
                                             const char *file_name,
                                             const void *bytes, size_t size,
                                             lanewise_node_handler *handler,
                                             void *state);

/** For programs that write `lw` text: checks one op, whose result may be a bare
 *  element type, and gives its shape, where an open size is -1. For example,
 *  `operands` is "%x: tensor<2xf32>" and `op` is
 *  "lw.stack %x, %x axis = 0 : (tensor<2xf32>, tensor<2xf32>) -> f32". */
lanewise_compiler_status lanewise_infer_shape(const lanewise_compiler *compiler,
                                              const char *operands,
                                              const char *op, int32_t *rank,
                                              int64_t shape[16]);

/** Makes an artifact, without a header, of an object that was compiled for this
 *  machine earlier, and links it. The bytes are copied. They are machine code,
 *  so they need the trust that a shared library would. */
lanewise_compiler_status
lanewise_artifact_from_object(const lanewise_compiler *compiler,
                              const void *bytes, size_t size,
                              lanewise_artifact **artifact);

void lanewise_artifact_destroy(lanewise_artifact *artifact);

/** Each result lives as long as the artifact. With the option "emit" there is
 *  only the text, and without it no text; what is missing is NULL. */
const void *lanewise_artifact_object(const lanewise_artifact *artifact,
                                     size_t *size);
const char *lanewise_artifact_header(const lanewise_artifact *artifact);
const char *lanewise_artifact_text(const lanewise_artifact *artifact);

/** If an object's `output` has a length along `axis` that depends on the data,
 *  the number of the output that gives it. Otherwise -1. */
int32_t lanewise_artifact_find_count(const lanewise_artifact *artifact,
                                     int32_t output, int32_t axis);

struct lanewise_model;

/** Links an object for the target "host" into this process, and gives its
 *  descriptor for the calls of runtime.h. It lives as long as the artifact. */
lanewise_compiler_status
lanewise_artifact_load(lanewise_artifact *artifact,
                       const lanewise_compiler *compiler,
                       const struct lanewise_model **model);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* LANEWISE_COMPILER_H */
