#include "cli/controller/allocator.h"

#ifdef EBB_WITH_MIMALLOC
#include <mimalloc.h>
#elif defined(EBB_WITH_TCMALLOC)
#include <gperftools/malloc_extension_c.h>
#endif

namespace ebb::cli {

void ReturnFreedMemoryPromptly() {
#if defined(EBB_WITH_MIMALLOC) && MI_MALLOC_VERSION >= 212
  mi_option_set(mi_option_purge_delay, 0);
#elif defined(EBB_WITH_MIMALLOC)
  mi_option_set(mi_option_decommit_delay, 0);
#elif defined(EBB_WITH_TCMALLOC)
  MallocExtension_SetNumericProperty("tcmalloc.aggressive_memory_decommit", 1);
#endif
}

}  // namespace ebb::cli
