// Early returns for absl::Status and absl::StatusOr.

#ifndef HOIST_SUPPORT_STATUS_MACROS_H_
#define HOIST_SUPPORT_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"

#define HOIST_RETURN_IF_ERROR(expression)                             \
  do {                                                                \
    if (absl::Status hoist_status = (expression); !hoist_status.ok()) \
      return hoist_status;                                            \
  } while (false)

#define HOIST_ASSIGN_OR_RETURN(target, expression)                           \
  HOIST_ASSIGN_OR_RETURN_IMPL(HOIST_CONCAT(hoist_result_, __LINE__), target, \
                              expression)

#define HOIST_ASSIGN_OR_RETURN_IMPL(result, target, expression) \
  auto result = (expression);                                   \
  if (!result.ok()) return std::move(result).status();          \
  target = *std::move(result)

#define HOIST_CONCAT(a, b) HOIST_CONCAT_IMPL(a, b)
#define HOIST_CONCAT_IMPL(a, b) a##b

#endif  // HOIST_SUPPORT_STATUS_MACROS_H_
