#pragma once

#include <string>
#include <vector>

/// Where systems keep their files. The paths that are built into libraries fit only the system that
/// built them. These are the ones that Go tries, below `root`.
namespace ebb {

/// The file of all certificate authorities. Empty if there is none.
std::string SystemCertificateBundle(const std::string& root = "");
/// The folder that has a file for each. Empty if there is none.
std::string SystemCertificateFolder(const std::string& root = "");

/// Those that exist, in the order to try them: `TZDIR` is first.
std::vector<std::string> TimeZoneFolders(const std::string& root = "");

}  // namespace ebb
