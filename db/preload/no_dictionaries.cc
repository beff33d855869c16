// Only rows have dictionaries, and this library caches none. These keep zstd's trainer out of it,
// which in Debian's archive cannot be linked into a shared library.

#include <zdict.h>

size_t ZDICT_finalizeDictionary(void*, size_t, const void*, size_t, const void*, const size_t*,
                                unsigned, ZDICT_params_t) {
  return 0;
}

unsigned ZDICT_isError(size_t) { return 1; }
