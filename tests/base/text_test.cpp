#include <gmock/gmock.h>

#include "base/text.h"

namespace edgestep::test {
namespace {

TEST(TextTest, WritesQuantitiesForPeople) {
  EXPECT_EQ(count_of(1, "edge"), "1 edge");
  EXPECT_EQ(count_of(1497134, "edge"), "1,497,134 edges");
  EXPECT_EQ(format_bytes(3 << 19), "1.5 MiB");
  EXPECT_EQ(format_seconds(185), "3 min 05 s");
  EXPECT_EQ(quote("a\x1b[2J"), "'a\\x1b[2J'");
}

TEST(TextTest, OnlyWellFormedUtf8IsText) {
  EXPECT_TRUE(is_utf8("a\u00E9\u20AC\U0010FFFF"));
  for (const char* bad : {"\xC0\x80", "\xE2\x82", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\x80"})
    EXPECT_FALSE(is_utf8(bad)) << printable(bad);
}

TEST(TextTest, WhatATerminalWouldObeyIsSpeltOut) {
  EXPECT_EQ(printable("\u05D0\t\u00E9\n"), "\u05D0\t\u00E9\n");
  EXPECT_EQ(printable("\x7F\xC2\x9B\xE2\x80\xAE\xE2\x81\xA9\xE2\x80\xA8\xFF"),
            R"(\x7f\xc2\x9b\xe2\x80\xae\xe2\x81\xa9\xe2\x80\xa8\xff)");
}

}  // namespace
}  // namespace edgestep::test
