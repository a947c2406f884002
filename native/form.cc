#include "form.h"

#include <algorithm>

namespace recordgate {

std::string Form::decimal(size_t i, size_t count) const {
  const size_t width = decimals.size() / count;
  size_t used = width / 4;
  uint32_t words[8];
  std::memcpy(words, decimals.data() + i * width, width);
  const bool is_negative = words[used - 1] >> 31;
  for (size_t at = 0, carry = 1; is_negative && at < used; ++at) {
    words[at] = ~words[at] + uint32_t(carry);
    carry &= words[at] == 0;
  }
  std::string text;  // The last digit comes first.
  for (size_t place = 0;; ++place) {
    while (used && !words[used - 1]) --used;
    if (!used && place > scale) break;
    uint64_t rest = 0;
    for (size_t at = used; at--; rest %= 10)
      words[at] = uint32_t((rest = rest << 32 | words[at]) / 10);
    if (place == scale && !text.empty()) text += '.';
    if (rest || place >= scale || !text.empty()) text += char('0' + rest);
  }
  if (is_negative) text += '-';
  std::reverse(text.begin(), text.end());
  return text;
}

std::string Form::written() const {
  std::string out{char(meaning), char(scale)};
  append_varint(out, depth);
  append_varint(out, lengths.size());
  return out.append(lengths).append(decimals);
}

bool Form::read(Bytes stored, size_t count) {
  Reader reader(stored);
  Bytes head;
  uint64_t levels;
  if (!reader.take(2, head) || !reader.varint(levels, 2) || !reader.delimited(lengths))
    return false;
  meaning = Meaning(head[0]), scale = uint8_t(head[1]), depth = uint32_t(levels);
  decimals = reader.rest();
  return fits(count);
}

bool Form::fits(size_t count) const {
  if (meaning != kDecimal) return meaning <= kDatePartition && scale < std::size(kUnits);
  const size_t size = decimals.size();
  return size == 4 * count || size == 8 * count || size == 16 * count || size == 32 * count;
}

}  // namespace recordgate
