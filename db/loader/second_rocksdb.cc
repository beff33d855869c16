// Part of the shared library only, which brings a RocksDB into the process. If the program has
// another, the dynamic loader mixes their symbols, and the first constructor to run crashes.
// Nothing can part them again, so the program is stopped as the loader would stop it for a missing
// symbol.

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <span>
#include <string_view>

namespace {

// The virtual table of DBImpl. Every RocksDB defines it, and nothing else does.
constexpr std::string_view kMarkOfRocksDb = "_ZTVN7rocksdb6DBImplE";
constexpr int kExitCannotLoad = 127;

uintptr_t DynamicEntry(const link_map& library, Elf64_Sxword tag) {
  const Elf64_Dyn* entry = library.l_ld;
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
  return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

template <typename T>
const T* At(uintptr_t address) {
  return reinterpret_cast<const T*>(address);
}

// Null unless the library has a RocksDB and yet was bound to another. One that keeps its symbols to
// itself, as rocksdict does, is in no danger.
const void* ForeignMark(const link_map& library) {
  const auto* const symbols = At<Elf64_Sym>(DynamicEntry(library, DT_SYMTAB));
  const char* const names = At<char>(DynamicEntry(library, DT_STRTAB));
  const std::span relocations(At<Elf64_Rela>(DynamicEntry(library, DT_RELA)),
                              DynamicEntry(library, DT_RELASZ) / sizeof(Elf64_Rela));
  for (const Elf64_Rela& relocation : relocations.subspan(DynamicEntry(library, DT_RELACOUNT))) {
    const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
    if (symbol.st_shndx == SHN_UNDEF || &names[symbol.st_name] != kMarkOfRocksDb) continue;
    const uintptr_t bound = *At<uintptr_t>(library.l_addr + relocation.r_offset);
    if (bound - relocation.r_addend != library.l_addr + symbol.st_value) return At<void>(bound);
  }
  return nullptr;
}

}  // namespace

// The profiler's hook, which each library calls once it is bound and before its constructors run.
// No other code of ours runs that early, or at all when a program loads a plug-in.
[[gnu::visibility("default")]] void RefuseSecondRocksDb() asm("__gmon_start__");

void RefuseSecondRocksDb() {
  Dl_info loaded{};
  link_map* library = nullptr;
  if (::dladdr1(__builtin_return_address(0), &loaded, reinterpret_cast<void**>(&library),
                RTLD_DL_LINKMAP) == 0) {
    return;
  }
  Dl_info other{};
  const void* const mark = ForeignMark(*library);
  if (mark == nullptr || ::dladdr(mark, &other) == 0) return;
  ::dprintf(STDERR_FILENO,
            "warmstone: libwarmstone.so refuses a program with a RocksDB of its own: %s and %s "
            "would be mixed. Take it out of LD_PRELOAD, and start the program by `warmstone run`\n",
            loaded.dli_fname, other.dli_fname);
  ::_exit(kExitCannotLoad);
}
