#pragma once

#include <array>
#include <cstdint>
#include <optional>

/// What POSIX has no call for. Outside this folder, ebb does not know which system it runs on.
namespace ebb {

/// A pipe that no child inherits. False, with `errno` set, on a failure.
bool OpenPipe(std::array<int, 2>& ends);

/// Each variable as `NAME=value`, and then null.
char** EnvironmentEntries();

/// Lets the process's other threads go first, where the system can. It cannot be undone.
void LowerThreadPriority();

/// Unset where the system does not tell.
std::optional<std::int64_t> ResidentBytes();

}  // namespace ebb
