#pragma once

#include <locale.h>

#if defined(__APPLE__)
#include <xlocale.h>
#endif

namespace ebb {

/// While it lives, C libraries take this thread's text for UTF-8, if the system has such a locale.
class Utf8Locale {
 public:
  Utf8Locale();
  ~Utf8Locale();
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;

 private:
  locale_t before_;
};

}  // namespace ebb
