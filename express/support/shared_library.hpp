#pragma once

#include <grp/express/source.hpp>

#include <dlfcn.h>

namespace grp::express {

/// A library that is loaded when it is needed, and stays. Linking one with many dependencies would
/// add more to every start than a small model takes to check. Throws input_error.
class shared_library {
 public:
  explicit shared_library(const char* file) : handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr)
      throw input_error(std::string("a library that this needs is not installed: ") + dlerror());
  }

  template <class Function>
  Function* find(const char* name) const {
    void* found = dlsym(handle_, name);
    if (found == nullptr) throw input_error(dlerror());
    return reinterpret_cast<Function*>(found);
  }

 private:
  void* handle_;
};

/// A function of a shared_library, with the type that its header declares. It is looked up once.
#define GRP_IMPORT(library, function)                                         \
  ([] {                                                                       \
    static auto* const found = (library).find<decltype(function)>(#function); \
    return found;                                                             \
  }())

}  // namespace grp::express
