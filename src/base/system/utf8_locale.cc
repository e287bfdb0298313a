#include "base/system/utf8_locale.h"

#include <langinfo.h>

#include <initializer_list>
#include <string_view>

namespace ebb {
namespace {

/// Null if there is none, or no need of one. `uselocale` then changes nothing.
locale_t LoadUtf8Locale() {
  if (std::string_view(nl_langinfo(CODESET)) == "UTF-8") return nullptr;
  for (const char* const name : {"C.UTF-8", "en_US.UTF-8"}) {
    if (locale_t locale = newlocale(LC_CTYPE_MASK, name, nullptr)) return locale;
  }
  return nullptr;
}

}  // namespace

Utf8Locale::Utf8Locale() {
  static locale_t utf8 = LoadUtf8Locale();
  before_ = uselocale(utf8);
}

Utf8Locale::~Utf8Locale() { uselocale(before_); }

}  // namespace ebb
