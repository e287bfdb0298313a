#pragma once

// Compiles a function for several processors, of which Linux's loader picks the widest that runs.
// ThreadSanitizer cannot start before that choice is made.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define EBB_WIDEST_VECTORS                                    \
  __attribute__((target_clones("avx512f", "avx2", "default"), \
                 optimize("tree-vectorize", "vect-cost-model=dynamic")))
#else
#define EBB_WIDEST_VECTORS
#endif
