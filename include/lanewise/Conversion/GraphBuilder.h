//===- GraphBuilder.h - An earlier path of the graph builder ----*- C++ -*-===//

#ifndef LANEWISE_CONVERSION_GRAPHBUILDER_H
#define LANEWISE_CONVERSION_GRAPHBUILDER_H

#include "lanewise/Import/GraphBuilder.h" // IWYU pragma: export

#endif // LANEWISE_CONVERSION_GRAPHBUILDER_H
