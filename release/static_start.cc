// Linked only into the static programs. It keeps their C library and OpenSSL from loading the
// host's modules, which were built for other versions of both.

#include <langinfo.h>
#include <locale.h>
#include <nss.h>

#include <initializer_list>

#include <openssl/crypto.h>

namespace {

/// Before any library's own constructor.
[[gnu::constructor(101)]] void UseOnlyWhatIsBuiltIn() {
  // /etc/nsswitch.conf may name modules such as mdns, resolve or sss. These two are part of glibc.
  __nss_configure_lookup("hosts", "files dns");
  for (const char* const database : {"passwd", "group", "services", "protocols"}) {
    __nss_configure_lookup(database, "files");
  }
  // openssl.cnf may name providers, and options that only the host's OpenSSL knows.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
}

}  // namespace

/// In place of glibc's. Text is UTF-8 without any locale's files, so libarchive has nothing to
/// convert in a member's name, and asks iconv for no module.
extern "C" char* nl_langinfo(nl_item item) noexcept {
  static char utf8[] = "UTF-8";
  static locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  return item == CODESET ? utf8 : nl_langinfo_l(item, plain);
}
