// A throw first searches for a handler, and only then unwinds. The search asks the type_info of
// each catch clause whether it matches, so a clause with a type_info of our making runs before any
// destructor. std::set_terminate() could do the same, but belongs to the program.

#include <unistd.h>

#include <new>
#include <typeinfo>

#include "util/guard.h"

namespace warmstone {

// The destructor is defined nowhere, so the compiler makes no type_info for this.
struct NeverThrown {
  virtual ~NeverThrown();
};

class HaltingTypeInfo final : public std::type_info {
 public:
  static inline constinit thread_local const std::function<void(std::string_view)>* last_words =
      nullptr;

  HaltingTypeInfo() : type_info("N9warmstone11NeverThrownE") {}

  bool __do_catch(const type_info* thrown, void** /*object*/, unsigned /*outer*/) const override {
    IgnoringExceptions([thrown] {
      (*last_words)(*thrown == typeid(std::bad_alloc) ? "out of memory"
                                                      : "an exception was thrown");
    });
    while (true) ::pause();
  }
};

[[gnu::init_priority(101)]] HaltingTypeInfo never_thrown_type asm("_ZTIN9warmstone11NeverThrownE");

void HaltOnThrow(const std::function<void()>& work,
                 const std::function<void(std::string_view cause)>& last_words) {
  HaltingTypeInfo::last_words = &last_words;
  try {
    work();
  } catch (const NeverThrown&) {
    return;
  }
}

}  // namespace warmstone
