#include "cli/flags.h"

#include <string>
#include <vector>

#include "cli/flash_flags.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"

namespace warmstone {
namespace {

using Words = std::vector<std::string>;

struct Program {
  Program() {
    flags.Integer("num", num, {-1, 1000}, "Keys");
    flags.Size("cache_size", cache_size, {}, "DRAM");
    flags.Real("ratio", ratio, {0, 1}, "Share");
    flags.Bool("histogram", histogram, "Latencies");
    flags.Text("db", db, "DIR", "Database");
    flags.Choice("dist", dist, {"uniform", "zipf"}, "Keys asked for");
    flash.AddTo(flags);
  }

  Words Parse(const Words& arguments) { return Unwrap(flags.Parse(arguments)); }

  int64_t num = 1;
  uint64_t cache_size = 8 * kMiB;
  double ratio = 0.5;
  bool histogram = false;
  std::string db = "here";
  std::string dist = "uniform";
  FlashFlags flash;
  FlagSet flags{"program", "[FLAG...]", "Does things."};
};

std::string ErrorOf(const Words& arguments) {
  return Program().flags.Parse(arguments).status().message();
}

TEST_CASE("every spelling of a flag means the same") {
  Program program;
  CHECK(program
            .Parse(GENERATE(Words{"--num=16"}, Words{"--num", "16"}, Words{"-num=16"},
                            Words{"-num", "16"}, Words{"--num=0x10"}, Words{"--num=016"},
                            Words{"--num", "-1", "--num=16"}))
            .empty());
  CHECK(program.num == 16);
  CHECK(program.flags.given("num"));
  CHECK_FALSE(program.flags.given("db"));
}

TEST_CASE("sizes take units, and hyphens stand for underscores") {
  Program program;
  const std::string size = GENERATE("64M", "64MB", "64MiB", "64 mb", "67108864", "0x4000000");
  program.Parse({"--cache-size=" + size});
  CHECK(program.cache_size == 64 * kMiB);
}

TEST_CASE("Boolean flags") {
  Program program;
  for (const std::string on : {"", "=true", "=T", "=Yes", "=1"}) {
    program.Parse({"--nohistogram", "--histogram" + on});
    CHECK(program.histogram);
  }
  for (const std::string off :
       {"-nohistogram", "--histogram=FALSE", "--histogram=f", "--histogram=no", "--histogram=0"}) {
    program.Parse({"--histogram", off});
    CHECK_FALSE(program.histogram);
  }
  CHECK(program.Parse({"--histogram", "false"}) == Words{"false"});
  CHECK(program.histogram);
}

TEST_CASE("text stays as it was typed, and operands keep their order") {
  Program program;
  CHECK(program.Parse({"get", "--db=a,b=c d\n", "-", "--dist=ZIPF", "--", "--num=2"}) ==
        Words{"get", "-", "--num=2"});
  CHECK(program.db == "a,b=c d\n");
  CHECK(program.dist == "zipf");
  CHECK(program.num == 1);
  program.Parse({"--db="});
  CHECK(program.db.empty());
}

TEST_CASE("a wrong flag is named, with the nearest valid word") {
  CHECK(ErrorOf({"--cahce_size=1"}) == "unknown flag '--cahce_size'; did you mean '--cache_size'?");
  CHECK_CONTAINS(ErrorOf({"--dist=zpif"}), "did you mean 'zipf'");
  CHECK(ErrorOf({"--num"}) == "--num needs a value");
  CHECK(ErrorOf({"--num=1001"}) == "--num: at most 1000 is allowed, not '1001'");
  for (const std::string wrong :
       {"--num=1e3", "--num=1k", "--num=", "--num=-2", "--num=99999999999999999999", "--ratio=nan",
        "--ratio=0,5", "--cache_size=-1", "--cache_size=9999999T", "--histogram=maybe",
        "--nohistogram=1", "--nonum"}) {
    CHECK_CONTAINS(ErrorOf({wrong}), wrong.substr(0, wrong.find('=')));
  }
}

TEST_CASE("--undefok excuses only the flags that it lists") {
  Program program;
  CHECK(program.Parse({"--old=1", "--older", "2", "--nogone", "--undefok=old,older,gone", "-num=3"})
            .empty());
  CHECK(program.num == 3);
  CHECK_CONTAINS(ErrorOf({"--undefok=old", "--other=1"}), "unknown flag '--other'");
}

TEST_CASE("a flag file expands in place") {
  const ScratchDirectory scratch;
  const std::string flagfile = "--flagfile=" + scratch / "flags";
  WriteWholeFile(scratch / "inner", "--ratio=0.25");
  WriteWholeFile(scratch / "flags",
                 "\xef\xbb\xbf# My run\r\n# comment\r\n\r\n  --num=7 \r\n--db=a b\r\n-histogram\r\n"
                 "--flagfile=" +
                     scratch / "inner");
  Program program;
  program.Parse({"--num=2", flagfile, "--nohistogram"});
  CHECK(program.num == 7);
  CHECK(program.db == "a b");
  CHECK(program.ratio == 0.25);
  CHECK_FALSE(program.histogram);

  for (const std::string wrong : {"--num 7", "num=7", "histogram", "--num=x", "--nun=7"}) {
    WriteWholeFile(scratch / "flags", "--ratio=1\n\n" + wrong);
    CHECK_CONTAINS(ErrorOf({flagfile}), scratch / "flags:3: ");
  }
  WriteWholeFile(scratch / "flags", flagfile);
  CHECK_CONTAINS(ErrorOf({flagfile}), "include each other");
}

TEST_CASE("no line of a flag file is passed over, or swallowed by a value") {
  const ScratchDirectory scratch;
  for (const std::string wrong :
       {"My run", "histogram", "\u2013histogram", "\u2014histogram", "\u00a0--histogram",
        "--histogram\u00a0", "\ufeff--histogram", "\"--histogram\"", "--histogram \\", "-",
        "--db=a --histogram", "--db=a # mine", "--db=\"a b\"", "--db=a \\"}) {
    CAPTURE(wrong);
    WriteWholeFile(scratch / "flags", "\n" + wrong + "\n--num=7\n");
    CHECK_CONTAINS(ErrorOf({"--flagfile=" + scratch / "flags"}), scratch / "flags:2: ");
  }
}

TEST_CASE("flash flags go through the settings parser") {
  Program program;
  program.Parse({"--flash_size=8M,16M", "--flash-mode", "blocks", "--flash_required"});
  CHECK_FALSE(program.flash.Parse().ok());
  const FlashOptions options = Unwrap(program.flash.Parse("/a,/b"));
  CHECK(options.devices.at(1).path == "/b");
  CHECK(options.devices.at(1).size_bytes == 16 * kMiB);
  CHECK(options.mode == FlashMode::kBlocks);
  CHECK(options.required);
}

TEST_CASE("the help lists every flag, with its default") {
  Program program;
  const std::string help = program.flags.Help();
  for (const Flag& flag : program.flags.flags()) CHECK_CONTAINS(help, "--" + flag.name);
  CHECK_CONTAINS(help, "DRAM (default: 8 MiB)");
  program.Parse({"-h"});
  CHECK(program.flags.help_wanted());
}

}  // namespace
}  // namespace warmstone
