#include "formats/text/time_reader.h"

#include "support/files.h"

namespace edgestep::test {
namespace {

std::vector<double> times_of(const std::vector<std::string>& dates) {
  TimeReader reader;
  for (const std::string& date : dates) {
    if (const auto fault = reader.add(std::string_view(date))) throw InputError(*fault);
  }
  return reader.finish("times.csv");
}

TEST(TimeReaderTest, EachSpellingOfADateGivesItsSeconds) {
  constexpr double day = 1582934400;  // date -u -d 2020-02-29 +%s
  for (const char* text : {"2020-02-29", "2020/2/29", "29.02.2020", "29 Feb 2020", "29-FEB-2020",
                           "February 29, 2020", "29/02/2020", "2/29/2020", "29-02-2020"})
    EXPECT_THAT(times_of({text}), testing::ElementsAre(day)) << text;
  for (const char* text : {"2020-02-29 13:30", "2020-02-29T13:30:00Z", "2/29/2020 1:30 pm",
                           "2020-02-29 15:30:00+02:00", "2020-02-29 13:30:00 UTC",
                           "29.02.2020, 13:30:00", "2020-02-29T08:30:00.000-0500"})
    EXPECT_THAT(times_of({text}), testing::ElementsAre(day + 13.5 * 3600)) << text;
  EXPECT_THAT(times_of({"1970-01-01 00:00:01.25"}), testing::ElementsAre(1.25));
}

TEST(TimeReaderTest, ALaterDateSettlesWhetherTheDayIsFirst) {
  EXPECT_EQ(times_of({"02/01/1970", "13/01/1970"})[0], 86400);
  EXPECT_EQ(times_of({"02/01/1970", "01/13/1970"})[0], 31 * 86400);
  EXPECT_THAT(
      [] {
        times_of({"02/01/1970", "03/03/1970"});
      },
      is_refused_with("times.csv: cannot tell whether the day or the month is first"));
  EXPECT_THAT([] { times_of({"13/01/1970", "01/13/1970"}); }, is_refused_with("disagree"));
}

TEST(TimeReaderTest, WhatIsNoDateIsRefused) {
  for (const char* text : {"2021-02-29", "01/02/03", "2020-01-01 25:00", "2020-01-01 noon", "NaT"})
    EXPECT_THAT([&] { times_of({text}); }, is_refused_with("expected a number or a date")) << text;
  TimeReader reader;
  EXPECT_FALSE(reader.add(5.0));
  EXPECT_THAT(reader.add("2020-01-01"),
              testing::Optional(testing::HasSubstr("both numbers and dates")));
}

}  // namespace
}  // namespace edgestep::test
