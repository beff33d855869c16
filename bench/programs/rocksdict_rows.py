"""Usage: rocksdict_rows.py buffered|direct|blobs DIRECTORY BLOCK_CACHE_BYTES

Serves rows from rocksdict, as embedded.py describes.
"""

import sys

import rocksdict  # type: ignore[import-not-found, unused-ignore]


def key_of(word: str) -> bytes:
    return int(word).to_bytes(8, "big")


def main(variant: str, directory: str, cache_bytes: str) -> None:
    table = rocksdict.BlockBasedOptions()
    table.set_block_cache(rocksdict.Cache(int(cache_bytes)))
    options = rocksdict.Options(raw_mode=True)
    options.set_block_based_table_factory(table)
    options.set_use_direct_reads(variant == "direct")
    options.set_enable_blob_files(variant == "blobs")
    # Without this it would reopen the family with its own default block cache.
    db = rocksdict.Rdict(directory, options, column_families={"default": options})

    for line in sys.stdin:
        verb, *words = line.split()
        values = []
        if verb == "put":
            batch = rocksdict.WriteBatch(raw_mode=True)
            for key, value in zip(words[::2], words[1::2], strict=True):
                batch.put(key_of(key), bytes.fromhex(value))
            db.write(batch)
        elif verb == "get":
            values = [db.get(key_of(key), b"").hex() or "-" for key in words]
        else:
            db.compact_range(None, None)
        print(" ".join(values), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
