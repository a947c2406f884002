#include "tar.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace recordgate {
namespace {

constexpr uint64_t kBlock = 512;
constexpr uint64_t kMostPadding = 1 << 17;      // Writers pad to 10 KiB, or a few times that.
constexpr uint64_t kMostHeaderBytes = 1 << 21;  // With long names and extended attributes.
constexpr int kMostHeaders = 16;
constexpr uint64_t kLargest = uint64_t(1) << 62;  // A larger size is read as this one.
// Where a header's fields start.
constexpr size_t kMode = 100, kUser = 108, kGroup = 116, kSize = 124, kTime = 136, kChecksum = 148,
                 kType = 156, kMajor = 329, kMinor = 337, kPrefix = 345;
// In a sparse file's header, and in each further block of its map: whether another block follows.
constexpr size_t kHasMap = 482, kHasMoreMap = 504;

uint64_t padded(uint64_t size) { return (size + kBlock - 1) / kBlock * kBlock; }
Bytes up_to_zero(Bytes field) { return field.substr(0, field.find('\0')); }

// In octal, or in base 256 after a marker. Any negative number is -1.
std::optional<int64_t> number_in(Bytes field) {
  uint64_t value = 0;
  if (field[0] == '\xff') return -1;
  if (field[0] == '\x80') {
    for (char byte : field.substr(1)) value = std::min(value, kLargest >> 8) << 8 | uint8_t(byte);
    return int64_t(value);
  }
  const char *at = field.data(), *end = at + field.size();
  auto skip_spaces = [&] {
    while (at != end && (*at == ' ' || (*at >= '\t' && *at <= '\r'))) ++at;
  };
  skip_spaces();
  const bool is_negative = at != end && *at == '-';
  for (at += is_negative; at != end && (*at & ~7) == '0'; ++at) value = value << 3 | (*at & 7);
  skip_spaces();
  if (at != end && *at) return {};
  return is_negative ? -1 : int64_t(value);
}

// The size that a header states, or nothing if the block is no sound header.
std::optional<uint64_t> size_in(Bytes block) {
  // The checksum counts its own field as spaces. Some old writers took the bytes as signed.
  uint32_t sum = 8 * ' ', high_bytes = 0;
  for (size_t i = 0; i < kBlock; ++i) sum += uint8_t(block[i]), high_bytes += block[i] >> 7 & 1;
  for (char byte : block.substr(kChecksum, 8)) sum -= uint8_t(byte), high_bytes -= byte >> 7 & 1;
  const auto stated = number_in(block.substr(kChecksum, 8));
  if (stated != int64_t(sum) && stated != int64_t(sum) - 256 * int64_t(high_bytes)) return {};
  for (size_t start : {kMode, kUser, kGroup, kMajor, kMinor}) {
    if (!number_in(block.substr(start, 8))) return {};
  }
  const int64_t size = number_in(block.substr(kSize, 12)).value_or(-1);
  if (size < 0 || !number_in(block.substr(kTime, 12))) return {};
  return size;
}

}  // namespace

std::optional<uint64_t> decimal(Bytes digits) {
  uint64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc() || stop != end) return {};
  return std::min(value, kLargest);
}

// Each record is "LENGTH KEY=VALUE\n". False if one is not.
bool TarWalker::read_pax(Bytes records, Overrides& overrides) {
  while (!records.empty() && records[0]) {
    const size_t space = std::min(records.find(' '), records.size());
    const uint64_t length = decimal(records.substr(0, space)).value_or(0);
    if (length < space + 4 || length > records.size() || records[length - 1] != '\n') return false;
    const Bytes record = records.substr(space + 1, length - space - 2);
    const size_t equals = record.find('=');
    if (equals == 0 || equals == Bytes::npos) return false;
    const Bytes key = record.substr(0, equals), value = record.substr(equals + 1);
    if (key == "path" || key == "GNU.sparse.name")
      overrides.name = value.substr(0, value.find_last_not_of('/') + 1);
    if (key == "size" && !(overrides.size = decimal(value))) return false;
    overrides.is_sparse |= key.substr(0, 11) == "GNU.sparse.";
    records.remove_prefix(length);
  }
  return true;
}

// Fills `member_`. `used` is how far it read, or for kCut how far it must be able to.
TarWalker::Verdict TarWalker::read_headers(Bytes data, uint64_t& used, uint64_t& data_size) {
  Overrides given;
  Bytes taken;
  auto take = [&](uint64_t size) {
    if ((used += size) > data.size()) return false;
    taken = data.substr(used - size, size);
    return true;
  };
  used = 0;
  for (int count = 0; count < kMostHeaders; ++count) {
    if (!take(kBlock)) return kCut;
    const Bytes header = taken;
    const std::optional<uint64_t> size = size_in(header);
    if (!size) return kBad;
    const char type = header[kType];
    if (Bytes("LKxXg").find(type) != Bytes::npos) {
      if (used + *size > kMostHeaderBytes) return kBad;
      if (!take(padded(*size))) return kCut;
      Overrides later;
      if (type == 'L') later.name = up_to_zero(taken);
      if (type != 'L' && type != 'K' && !read_pax(taken, type == 'g' ? global_ : later))
        return kBad;
      if (!given.name) given.name = std::move(later.name);
      if (!given.size) given.size = later.size;
      given.is_sparse |= later.is_sparse;
      continue;
    }
    for (bool more = type == 'S' && header[kHasMap]; more; more = taken[kHasMoreMap]) {
      if (used > kMostHeaderBytes) return kBad;
      if (!take(kBlock)) return kCut;
    }
    const Bytes name = up_to_zero(header.substr(0, kMode));
    member_.name = type == 'S' ? Bytes() : up_to_zero(header.substr(kPrefix, 155));
    member_.name.append(member_.name.empty() ? "" : "/").append(name);
    if (given.name || global_.name) member_.name = given.name ? *given.name : *global_.name;
    member_.offset = offset_;
    member_.size = given.size.value_or(*size);
    const bool is_folder = type == '\0' && !name.empty() && name.back() == '/';
    const bool is_file = !is_folder && (type == '0' || type == '\0' || type == '7' || type == 'S');
    member_.kind = type == '1' || type == '2' ? TarMember::kLink : TarMember::kOther;
    if (is_file)
      member_.kind = type == 'S' || given.is_sparse ? TarMember::kSparseFile : TarMember::kFile;
    data_size = is_folder || (type >= '1' && type <= '6') ? 0 : padded(member_.size);
    return kSound;
  }
  return kBad;
}

void TarWalker::add_to_gap(Bytes skipped) {
  const bool is_zeros = skipped.find_first_not_of('\0') == Bytes::npos;
  is_gap_zeros_ = is_zeros && (!gap_ || is_gap_zeros_);
  if (!gap_) gap_ = offset_;
}

// Handles what starts `data`, and returns how many bytes that used. To wait for more it sets
// `needed_` and returns 0.
size_t TarWalker::step(Bytes data, bool is_last) {
  uint64_t used = std::min<uint64_t>(unread_, data.size());
  if (unread_) {
    unread_ -= used;
  } else {
    uint64_t data_size = 0;
    const Verdict verdict = read_headers(data, used, data_size);
    if (verdict == kCut && !is_last) return needed_ = used, 0;
    if (verdict != kSound) return add_to_gap(data.substr(0, used)), data.substr(0, used).size();
    if (const auto start = std::exchange(gap_, {})) {
      const bool is_end = is_gap_zeros_ && offset_ - *start >= 2 * kBlock;
      on_break(is_end ? "joined" : "bad-header", *start, offset_ - *start);
    }
    member_.stored = {};
    if (member_.kind != TarMember::kFile || member_.size > limit_) {
      unread_ = data_size;
    } else if (used + data_size > data.size()) {
      unread_ = is_last;
      return needed_ = used + data_size, 0;
    } else {
      member_.data_start = used;
      member_.stored = data.substr(0, used += data_size);
    }
  }
  if (!unread_) on_member(member_);
  return used;
}

void TarWalker::walk(Bytes chunk) {
  while (!chunk.empty()) {
    if (carry_.empty()) {
      const size_t used = step(chunk, false);
      if (!used) return void(carry_ = chunk);
      offset_ += used, chunk.remove_prefix(used);
      continue;
    }
    // Memory grows with the bytes that arrive, and not with a size that a header declares.
    const Bytes more = chunk.substr(0, needed_ - carry_.size());
    carry_ += more, chunk.remove_prefix(more.size());
    if (carry_.size() == needed_ && step(carry_, false)) offset_ += carry_.size(), carry_.clear();
  }
}

void TarWalker::walk_to_end() {
  if (!unread_) offset_ += step(carry_, true);
  if (unread_) return on_break("cut-file", member_.offset, 0);
  const uint64_t start = gap_.value_or(offset_), size = offset_ - start;
  if (size < 2 * kBlock) return on_break("no-end", start, size);
  if (!is_gap_zeros_) return on_break("stray-bytes", start, size);
  if (size > kMostPadding) on_break("unfilled", start, size);
}

}  // namespace recordgate
