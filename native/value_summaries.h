// Summaries of numbers and of strings. Each counts its values exactly while few are distinct, and
// from then on passes them to a sketch. Merging them gives one result in any order.
#pragma once

#include "hash.h"
#include "sketch.h"

namespace recordgate {

// The sum and the sum of squares, with no rounding: those of the mantissas, for each exponent.
struct Sums {
  struct Bin {
    __int128 sum = 0;
    unsigned __int128 squares_low = 0, squares_high = 0;  // The second counts 2**64 times.
  };
  void add(uint64_t bits, uint64_t count, bool is_float);
  void merge(const Sums& other);
  Bin& bin(int exponent);

  template <class Archive>
  void fields(Archive& archive) {
    archive(first_exponent, bins);
  }

  int first_exponent = 0;
  std::vector<Bin> bins;
};

// Finite numbers that are not 0, each given as the bits of an int64 or of a double.
class NumberSummary {
 public:
  struct Many {
    explicit Many(const Room& room = kRooms[0]) : sketch(room), most_buckets(room.buckets) {}

    void add(uint64_t bits, uint64_t count, bool is_float);
    void add_each(std::vector<uint64_t>& all, bool is_float);
    uint64_t add_to_figures(uint64_t bits, uint64_t count, bool is_float);
    void add_to_bucket(uint64_t bucket, uint64_t count);
    void coarsen(int to);
    void coarsen_for(std::vector<uint64_t> keys);

    template <class Archive>
    void fields(Archive& archive) {
      archive(sketch, most_buckets, buckets, shift, sums, least, greatest);
    }

    Sketch<uint64_t> sketch;
    size_t most_buckets;
    // By `in_order` of the value as a double, less the fewest low bits that leave few enough.
    Counts buckets;
    int shift = 0;
    Sums sums;
    uint64_t least = UINT64_MAX, greatest = 0;  // As `in_order`.
  };

  explicit NumberSummary(bool is_float = false, bool is_small = false)
      : is_float(is_float), is_small(is_small) {}

  const Room& room() const { return kRooms[is_small]; }

  // An integer that sorts as the value does.
  static uint64_t in_order(uint64_t bits, bool is_float) {
    return bits ^ (uint64_t(int64_t(bits) >> 63) * is_float | uint64_t(1) << 63);
  }

  void add(uint64_t bits, uint64_t count = 1) {
    if (bypass_ && count == 1) {
      waiting_.push_back(bits);
      if (!(--bypass_ & (room().batch - 1))) many->add_each(waiting_, is_float);
      return;
    }
    if (few.add(bits, count) && few.size() == flush_at()) flush();
  }
  void add_integer(uint64_t value, uint64_t count = 1) {
    value ? add(value, count) : void(zeros += count);
  }
  void merge(const NumberSummary& other);
  // Leaves the values all in `few`, or all in `many`.
  void settle() {
    if (many) flush();
  }

  template <class Archive>
  void fields(Archive& archive) {
    archive(is_float, is_small, zeros, few, many, waiting_);
  }

  bool is_float, is_small;
  uint64_t zeros = 0;
  Counts few;
  std::unique_ptr<Many> many;

 private:
  size_t flush_at() const { return room().exact + !many; }
  void flush();

  // So many more values skip `few`, which found no repeats. They wait to go to `many` together.
  size_t bypass_ = 0;
  std::vector<uint64_t> waiting_;
};

struct Text {
  static constexpr size_t kMostBytes = 1024;

  template <class Archive>
  void fields(Archive& archive) {
    archive(hash, size, is_utf8, text);
  }

  uint64_t hash = 0, size = 0;
  bool is_utf8 = false;
  std::string text;  // Empty unless it is UTF-8, of at most kMostBytes.
};

class StringSummary {
 public:
  static constexpr size_t kRepeatCells = 1024;

  explicit StringSummary(bool is_small = false)
      : repeated(kRooms[is_small].sampled),
        sample(kRooms[is_small].sampled),
        sizes(false, is_small) {}

  const Room& room() const { return sizes.room(); }

  // Returns its hash.
  uint64_t add(Bytes value, uint64_t count) {
    uint64_t hash = XXH3_64bits(value.data(), value.size());
    if (few.add(hash, count)) add_new(hash, value);
    return hash;
  }
  // Notes which values one record held more than once, given their hashes.
  void add_repeats(const std::vector<uint64_t>& hashes, Counts& scratch);
  // No record holds this value more often.
  uint64_t most_in_record(uint64_t hash) const {
    return most_repeats.empty() ? 1 : most_repeats[hash % kRepeatCells];
  }
  void merge(const StringSummary& other);
  void settle() {
    if (many) flush();
  }

  template <class Archive>
  void fields(Archive& archive) {
    archive(few, texts, repeats, most_repeats, repeated, many, sample, examples, sizes, not_utf8);
  }

  Counts few;               // By hash.
  std::vector<Text> texts;  // Of those.
  // By hash, the occurrences after the first in a record. It is of no use once there is `many`.
  Counts repeats;
  // By the hash's low bits, the most times that one record holds such a value. Empty if all are 1.
  std::vector<uint32_t> most_repeats;
  HashSample repeated;  // As `repeats`, and enough to cover `sample`.
  // The rest is about the values that have left `few`.
  std::unique_ptr<Sketch<Text>> many;
  HashSample sample;
  std::map<uint64_t, Text> examples;  // Those with the smallest hashes.
  NumberSummary sizes;
  uint64_t not_utf8 = 0;

 private:
  void add_new(uint64_t hash, Bytes value);
  void keep(Text text);
  void offer_example(const Text& text);
  void flush();
};

}  // namespace recordgate
