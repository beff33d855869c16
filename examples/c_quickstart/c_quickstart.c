// Opens a store with a flash cache, writes a few keys and reads them back.
#include <stdio.h>
#include <stdlib.h>
#include <warmstone/c.h>

static void check(warmstone_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", warmstone_error_message(error));
  warmstone_error_free(error);
  exit(1);
}

// A transaction is written whole or not at all. After a conflict, this function runs again.
static warmstone_error* add_planets(void* table, warmstone_transaction* transaction) {
  warmstone_transaction_put(transaction, table, "planet/1", 8, "Mercury", 7);
  warmstone_transaction_put(transaction, table, "planet/2", 8, "Venus", 5);
  warmstone_transaction_put(transaction, table, "star/1", 6, "Sun", 3);
  return NULL;
}

// A cursor walks the keys in order. '0' is the byte after '/'.
static void print_planets(warmstone_table* table) {
  warmstone_cursor* cursor;
  check(warmstone_cursor_new(table, NULL, "planet/", 7, "planet0", 7, NULL, &cursor));
  const char *key, *value;
  size_t key_size, value_size;
  check(warmstone_cursor_first(cursor));
  while (warmstone_cursor_row(cursor, &key, &key_size, &value, &value_size)) {
    printf("%.*s = %.*s\n", (int)key_size, key, (int)value_size, value);
    check(warmstone_cursor_next(cursor));
  }
  warmstone_cursor_free(cursor);
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "Usage: c_quickstart DATA_DIRECTORY FLASH_DIRECTORY\n");
    return 2;
  }

  // The data lives on the slow disk. Flash holds only copies of what is read often.
  char flash[8192];
  snprintf(flash, sizeof flash, "flash=size=64M;path=%s", argv[2]);
  const char* options[] = {flash, NULL};
  warmstone_store* store;
  warmstone_table* table;
  check(warmstone_open(argv[1], options, &store));
  check(warmstone_table_open(store, "default", &table));

  check(warmstone_put(table, "planet/3", 8, "Earth", 5, WARMSTONE_BUFFERED));
  char* value;
  size_t value_size;
  check(warmstone_get(table, NULL, "planet/3", 8, &value, &value_size));
  printf("The third planet is %s\n", value != NULL ? value : "unknown");
  warmstone_free(value);

  // A durable write survives a power loss.
  check(warmstone_transact(store, add_planets, table, WARMSTONE_DURABLE));
  print_planets(table);

  check(warmstone_close(store));
  warmstone_table_free(table);
  warmstone_store_free(store);
  return 0;
}
