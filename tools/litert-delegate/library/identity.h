/*===- identity.h - Tells the delegate's model from others --------*- C -*-===*/

#ifndef LANEWISE_IDENTITY_H
#define LANEWISE_IDENTITY_H

#include "litert.h"

typedef enum lanewise_identity {
  LANEWISE_COMPILED_SUBGRAPH,
  /** Such as the body of a loop, or another signature. */
  LANEWISE_OTHER_SUBGRAPH,
  LANEWISE_OTHER_MODEL
} lanewise_identity;

lanewise_identity lanewise_identify(litert_context *context);

#endif /* LANEWISE_IDENTITY_H */
