#include "db/rocks/blob_references.h"

#include <rocksdb/iterator.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/table.h>

#include <memory>

#include "db/rocks/status.h"
#include "util/errors.h"

namespace warmstone {

Status VisitBlobReferences(const rocksdb::Options& options, const std::string& path,
                           const KeyRange& range, const BlobVisitor& visit) {
  rocksdb::BlockBasedTableOptions table;
  table.no_block_cache = true;
  rocksdb::Options alone;
  alone.env = options.env;
  alone.comparator = options.comparator;
  alone.merge_operator = options.merge_operator;
  alone.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  rocksdb::SstFileReader reader(alone);
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(reader.Open(path)));

  rocksdb::ReadOptions read;
  const rocksdb::Slice end = range.upper_bound ? *range.upper_bound : rocksdb::Slice();
  if (range.upper_bound) read.iterate_upper_bound = &end;
  const std::unique_ptr<rocksdb::Iterator> row(reader.NewIterator(read));
  for (range.lower_bound ? row->Seek(*range.lower_bound) : row->SeekToFirst(); row->Valid();
       row->Next()) {
    const std::string_view key = row->key().ToStringView();
    const auto reference = BlobReference::Parse(key, row->value().ToStringView());
    if (reference && !visit(key, *reference)) break;
  }
  return FromRocksDb(row->status());
}

}  // namespace warmstone
