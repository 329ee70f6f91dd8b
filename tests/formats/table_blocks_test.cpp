#include <fmt/format.h>

#include "formats/text/parallel_text.h"
#include "formats/text/table_reader.h"
#include "support/files.h"

namespace edgestep::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::StartsWith;

/// Tables whose blocks end in every possible place. The first 100 lines are read ahead as one.
class TableBlocksTest : public FolderTest, public testing::WithParamInterface<std::size_t> {
 protected:
  TableBlocksTest() {
    for (int i = 1; i < 120; ++i)
      add(fmt::format("a{0},b{0},{0},x\n", i), fmt::format("a{0} b{0} {0}\n", i));
  }

  void add(std::string_view text, std::string_view rows = "") {
    text_ += text;
    rows_ += rows;
  }

  const std::string& rows() const { return rows_; }

  /// Lists the rows, and then the description or the error. The row "stop" fails.
  std::string read() const {
    TableReader table(TextStream(write("t.csv", text_), "edges"), {.header = true},
                      {[](const std::vector<std::string>&) { return true; }}, GetParam());
    table.select({{"source", 0}, {"target", 1}, {"weight", 2}}, 1);
    std::string rows;
    try {
      while (table.next()) {
        if (table[0] == "stop") table.fail("stopped");
        rows += fmt::format("{} {} {}\n", table[0], table[1], table.number(2));
      }
      return rows + table.description();
    } catch (const InputError& error) {
      return rows + error.what();
    }
  }

  void expect_failure(int line, const std::string& cause) const {
    EXPECT_THAT(read(),
                StartsWith(fmt::format("{}{}:{}: {}", rows_, path("t.csv").string(), line, cause)));
  }

  /// Adds 10 lines of all kinds, of which the first is 121, 131 and so on.
  void add_awkward_lines() {
    add("c,d,1,\"a note\r\n\n# of \"\"four\"\"\rlines, e,f,2\"\r\n", "c d 1\n");
    add("# a comment\r\r\n");
    add("\xEF\xBB\xBF"
        "from,to,weight,note\n");
    add("\"g \"\"h\"\"\",\"é,\",2.5,\r", "g \"h\" é, 2.5\n");
    add(" i , j ,3,5\" disk\n,,,\n", "i j 3\n");
  }

 private:
  std::string text_ = "from,to,weight,note\n";
  std::string rows_;
};

TEST_P(TableBlocksTest, RowsAndCountsDoNotDependOnWhereBlocksEnd) {
  for (int i = 0; i < 9; ++i) add_awkward_lines();
  add("k,l,4,\"no\nending\"", "k l 4\n");
  EXPECT_THAT(read(), AllOf(StartsWith(rows() + "separated by commas"),
                            EndsWith("; 9 comment lines skipped; 9 repeated headers skipped")));
}

TEST_P(TableBlocksTest, TheFirstFaultIsReportedWithItsLineAfterTheRowsBeforeIt) {
  for (int i = 0; i < 3; ++i) add_awkward_lines();
  add("k,,1,x\nl,m,1,x,x\n\xFF\n");
  expect_failure(151, "expected the target");
}

TEST_P(TableBlocksTest, ACallersFailureNamesItsRowsLine) {
  for (int i = 0; i < 3; ++i) add_awkward_lines();
  add("stop,a,1,\"x\ny\"\nk,,1,x\n");
  expect_failure(151, "stopped");
}

TEST_P(TableBlocksTest, AQuotationThatNeverClosesIsReportedWhereItOpens) {
  add_awkward_lines();
  add("k,l,1,\"open\nm,n,1,x\no,p,1,x\n");
  expect_failure(131, "a quotation mark is not closed");
}

TEST_P(TableBlocksTest, ACommentThatCouldBeARowIsReportedWithItsLine) {
  add_awkward_lines();
  add("#tag,l,1,x\n");
  expect_failure(131, "this could be a comment");
}

TEST_P(TableBlocksTest, ALaterNumberIsReadAsEarlierBlocksProve) {
  add("k,l,\"0,5\",x\nm,n,1.250,x\nstop,a,1,x\n", "k l 0.5\nm n 1250\n");
  expect_failure(123, "stopped");
}

INSTANTIATE_TEST_SUITE_P(Bytes, TableBlocksTest, testing::Values(0, 13, 37, 150, 1 << 17));

using ParallelTextTest = FolderTest;

TEST_F(ParallelTextTest, RowsAreWrittenInOrder) {
  const auto spell = [](RowRange rows, std::string& text) {
    for (Index i = 0; i < rows.count; ++i) text += std::to_string(rows[i]) + '\n';
  };
  TextWriter writer(path("rows.txt"));
  write_rows(writer, 1000, 5000, spell);
  writer.close();
  std::string expected;
  spell({0, 1000}, expected);
  EXPECT_EQ(read_file(path("rows.txt")), expected);
}

}  // namespace
}  // namespace edgestep::test
