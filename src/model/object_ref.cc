#include "model/object_ref.h"

namespace ebb {

std::string ObjectKey::ToString() const {
  return ns.empty() ? name.str() : ns.str() + '/' + name.str();
}

std::string ObjectRef::ToString() const { return kind.str() + '/' + key.ToString(); }

}  // namespace ebb
