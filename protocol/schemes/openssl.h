#pragma once

#include <memory>
#include <stdexcept>
#include <string>

namespace rbc {

/// An OpenSSL object with the function that frees it: `Owned<EVP_MD_CTX, EVP_MD_CTX_free>`.
template <auto Free>
struct FreeWith {
  template <typename T>
  void operator()(T* object) const {
    Free(object);
  }
};
template <typename T, auto Free>
using Owned = std::unique_ptr<T, FreeWith<Free>>;

/// Throws std::runtime_error unless an OpenSSL call succeeded.
inline void require_openssl(bool succeeded, const char* what) {
  if (!succeeded) throw std::runtime_error(std::string("OpenSSL failed at ") + what);
}

}  // namespace rbc
