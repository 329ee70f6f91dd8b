#include "formats/text/sniff/sniff.h"
#include "support/files.h"

namespace edgestep::test {
namespace {

class SniffTest : public FolderTest {
 protected:
  Dialect sniff_text(const std::string& text, const TableSource& source = {}) const {
    const TableLines lines(TextStream(write("t.txt", text), "data.edges"), source);
    return sniff(lines, source, {{"source", "", {"from"}}, {"target", "", {"to"}}, {"weight"}});
  }
};

TEST_F(SniffTest, ItFindsTheTitleTheHeaderTheColumnsAndTheDecimalMark) {
  Dialect dialect = sniff_text("Calls in May\n\nMinutes;To;From\n0,5;a;b\n2;b;c\n");
  EXPECT_EQ(dialect.delimiter, ';');
  EXPECT_EQ(dialect.titles, 1);
  EXPECT_TRUE(dialect.has_header_row);
  EXPECT_THAT(dialect.positions, testing::ElementsAre(2, 1, 0));
  EXPECT_EQ(dialect.numbers[2].read("1,250").value, 1.25);
  EXPECT_FALSE(dialect.doubtful_row);
}

TEST_F(SniffTest, AFirstRowOfUnknownWordsIsADoubtUntilTheSourceSettlesIt) {
  const DoubtfulRow doubt = sniff_text("# A remark\nann,bob\ncy,di\n").doubtful_row.value();
  EXPECT_THAT(doubt.place, testing::EndsWith("t.txt:2"));
  EXPECT_EQ(doubt.first + ' ' + doubt.second, "ann bob");
  EXPECT_FALSE(sniff_text("ann,bob\ncy,di\n", {.header = false}).doubtful_row);
}

TEST_F(SniffTest, TwoLikelyDelimitersAreRefusedWithTheKey) {
  const std::string text = "a|1,b|2\nc|3,d|4\n";
  EXPECT_THAT([&] { sniff_text(text); }, is_refused_with("set data.edges.delimiter"));
  EXPECT_EQ(sniff_text(text, {.delimiter = ','}).width, 2);
}

}  // namespace
}  // namespace edgestep::test
