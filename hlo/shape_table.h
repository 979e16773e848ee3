// Internal: the process-wide table behind Shape. ShapeNode::Intern takes only
// layouts that came from here.

#ifndef HOIST_HLO_SHAPE_TABLE_H_
#define HOIST_HLO_SHAPE_TABLE_H_

#include <cstddef>

#include "hoist/hlo/layout.h"

namespace hoist::internal {

const Layout* InternLayout(const Layout& layout);
const Layout* DefaultLayout(size_t rank);

}  // namespace hoist::internal

#endif  // HOIST_HLO_SHAPE_TABLE_H_
