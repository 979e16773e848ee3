// The release that this is.

#ifndef HOIST_SUPPORT_VERSION_H_
#define HOIST_SUPPORT_VERSION_H_

namespace hoist {

inline constexpr char kVersion[] = "0.1.0";

}  // namespace hoist

#endif  // HOIST_SUPPORT_VERSION_H_
