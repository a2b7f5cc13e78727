/*===- identity.h - Tells the delegate's model from others --------*- C -*-===*/

#ifndef LANEWISE_IDENTITY_H
#define LANEWISE_IDENTITY_H

#include "litert.h"
#include "manifest.h"

/** The manifest's entry for a context, or NULL if it is of another model. */
const lanewise_subgraph *lanewise_identify(litert_context *context);

#endif /* LANEWISE_IDENTITY_H */
