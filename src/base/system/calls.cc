#include "base/system/calls.h"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>

#if defined(__linux__)
#include <sys/resource.h>
#elif defined(__APPLE__)
#include <crt_externs.h>
#include <mach/mach.h>
#include <pthread.h>
#include <pthread/qos.h>
#endif

namespace ebb {

bool OpenPipe(std::array<int, 2>& ends) {
#if defined(__APPLE__)
  // A child that another thread starts between the two steps does inherit it.
  if (pipe(ends.data()) != 0) return false;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return true;
#else
  return pipe2(ends.data(), O_CLOEXEC) == 0;
#endif
}

char** EnvironmentEntries() {
#if defined(__APPLE__)
  return *_NSGetEnviron();
#else
  return environ;
#endif
}

void LowerThreadPriority() {
#if defined(__linux__)
  // Elsewhere this would be the whole process's.
  constexpr int kNiceness = 10;
  setpriority(PRIO_PROCESS, 0, kNiceness);
#elif defined(__APPLE__)
  pthread_set_qos_class_self_np(QOS_CLASS_UTILITY, 0);
#endif
}

std::optional<std::int64_t> ResidentBytes() {
#if defined(__linux__)
  std::int64_t mapped_pages = 0;
  std::int64_t resident_pages = 0;
  if (std::ifstream statm("/proc/self/statm"); statm >> mapped_pages >> resident_pages) {
    return resident_pages * sysconf(_SC_PAGESIZE);
  }
#elif defined(__APPLE__)
  mach_task_basic_info_data_t info{};
  mach_msg_type_number_t size = MACH_TASK_BASIC_INFO_COUNT;
  if (task_info(mach_task_self(), MACH_TASK_BASIC_INFO, reinterpret_cast<task_info_t>(&info),
                &size) == KERN_SUCCESS) {
    return static_cast<std::int64_t>(info.resident_size);
  }
#endif
  return std::nullopt;
}

}  // namespace ebb
