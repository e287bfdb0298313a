#pragma once

// Compiles a function for several processors, of which Linux's loader picks the widest that runs.
// A sanitizer cannot start before that choice is made.
#if defined(__x86_64__) && defined(__linux__) && !defined(EBB_SANITIZED)
#define EBB_WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define EBB_WIDEST_VECTORS
#endif
