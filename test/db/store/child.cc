// Opens the store in argv[1], writes the key argv[2] to two tables, and dies by SIGKILL. If the
// store does not open, prints why and exits with 1.

#include <csignal>
#include <iostream>

#include "warmstone/store.h"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  warmstone::Result<warmstone::Store> store = warmstone::Store::Open(argv[1]);
  warmstone::Status status = store.status();
  if (store.ok()) {
    warmstone::Batch batch;
    batch.Put(argv[2], "buffered");
    batch.Put(store->OpenTable("other").value_or({}), argv[2], "buffered");
    status = store->Write(batch);
  }
  if (status.ok()) std::raise(SIGKILL);
  std::cerr << status.ToString() << "\n";
  return 1;
}
