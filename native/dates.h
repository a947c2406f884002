// Tells a date in text, such as "2026-01-31" or "2026-01-31T08:00:00Z".
#pragma once

#include <optional>

#include "wire.h"

namespace recordgate {

constexpr size_t kShortestDate = 10, kLongestDate = 40;

// The days since 1970. A time of day may follow, and is passed over with its zone.
inline std::optional<int64_t> day_of(Bytes text) {
  if (text.size() < kShortestDate || text.size() > kLongestDate) return {};
  if ((text[4] != '-' && text[4] != '/') || text[7] != text[4]) return {};
  const bool has_time =
      text.size() >= 16 && (text[10] == 'T' || text[10] == ' ') && text[13] == ':';
  if (text.size() > kShortestDate && !has_time) return {};
  bool are_digits = true;
  auto number = [&](size_t at, size_t digits) {
    int64_t value = 0;
    for (char c : text.substr(at, digits))
      are_digits &= c >= '0' && c <= '9', value = 10 * value + c - '0';
    return value;
  };
  const int64_t year = number(0, 4), month = number(5, 2), day = number(8, 2);
  if (!are_digits || !year || month < 1 || month > 12 || day < 1 || day > 31) return {};
  // Counted from March, a year has its leap day last.
  const int64_t years = year - (month < 3), months = (month + 9) % 12;
  const int64_t leap_days = years / 4 - years / 100 + years / 400;
  return 365 * years + leap_days + (153 * months + 2) / 5 + day - 719469;
}

}  // namespace recordgate
