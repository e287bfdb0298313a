#pragma once

namespace ebb::decide {

/// A back-off's error code when new nodes took none of the pods that they were bought for.
inline constexpr const char* kDidNotHelpCode = "NodeDidNotHelp";
/// The same when the request ran out of time.
inline constexpr const char* kTimedOutCode = "timeout";

}  // namespace ebb::decide
