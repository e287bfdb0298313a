#include <cstdio>
#include <cstdlib>

/// Stands in for each function that left_out.ld names.
extern "C" [[noreturn]] void EbbLeftOut() {
  std::fputs("ebb: internal error: this build has no GSSAPI, LDAP or RTMP\n", stderr);
  std::abort();
}
