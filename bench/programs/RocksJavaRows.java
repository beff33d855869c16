// Usage: java RocksJavaRows.java DIRECTORY BLOCK_CACHE_BYTES
//
// Serves rows from RocksJava, as embedded.py describes.

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.StringJoiner;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

public class RocksJavaRows {
  private static final HexFormat HEX = HexFormat.of();

  private static byte[] keyOf(String word) {
    return ByteBuffer.allocate(Long.BYTES).putLong(Long.parseLong(word)).array();
  }

  private static String answer(RocksDB db, String[] words) throws RocksDBException {
    var values = new StringJoiner(" ");
    switch (words[0]) {
      case "put" -> {
        for (int i = 1; i < words.length; i += 2) {
          db.put(keyOf(words[i]), HEX.parseHex(words[i + 1]));
        }
      }
      case "get" -> {
        for (int i = 1; i < words.length; i++) {
          byte[] value = db.get(keyOf(words[i]));
          values.add(value == null ? "-" : HEX.formatHex(value));
        }
      }
      default -> db.compactRange();
    }
    return values.toString();
  }

  public static void main(String[] arguments) throws Exception {
    RocksDB.loadLibrary();
    try (var cache = new LRUCache(Long.parseLong(arguments[1]));
        var options =
            new Options()
                .setCreateIfMissing(true)
                .setTableFormatConfig(new BlockBasedTableConfig().setBlockCache(cache));
        var db = RocksDB.open(options, arguments[0]);
        var input = new BufferedReader(new InputStreamReader(System.in))) {
      for (String line; (line = input.readLine()) != null; ) {
        System.out.println(answer(db, line.split(" ")));
      }
    }
  }
}
