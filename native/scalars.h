// Numbers the single values that features hold, so that counting one is an increment in an array.
//
// With slices, there are too many summaries for the processor's cache. This is shared by them all.
#pragma once

#include "counts.h"
#include "record.h"

namespace recordgate {

class Scalars {
 public:
  static constexpr size_t kNone = SIZE_MAX;

  struct Scalar {
    Key key;
    Type type;
    std::string data;
    Values values() const { return {type, Values::kArray, 1, data}; }
  };

  // Its position in `all`. kNone if the feature is no plain value, or there is no room for it.
  size_t number(const Feature& feature) {
    const Values& values = feature.values;
    if (values.count != 1 || is_list(feature.key) || feature.tensor || feature.form) return kNone;
    if (feature.key >= by_key_.size()) by_key_.resize(feature.key + 1);
    Known& known = by_key_[feature.key];
    if (known.type != values.type && known.numbers.size()) return kNone;
    uint64_t word = 0;
    Bytes data = values.data;
    if (values.type == Type::kBytes) {
      each_string(values, [&](Bytes only) { data = only; });
      if (data.size() > kMostBytes) return kNone;
      word = XXH3_64bits(data.data(), data.size());
    } else if (values.layout == Values::kVarints) {
      Reader(data).varint(word);
      data = bytes_of(&word);
    } else {
      if (values.layout != Values::kArray) data = number_bytes(values, scratch_);
      word = data.size() == 4 ? load<uint32_t>(data.data()) : load<uint64_t>(data.data());
    }
    if (const uint64_t found = known.numbers[word]) return found - 1;
    if (known.numbers.size() == kMostOfFeature || all.size() == kMost) return kNone;
    known.type = values.type;
    all.push_back(
        {feature.key, values.type == Type::kInt32 ? Type::kInt64 : values.type, std::string(data)});
    known.numbers.add(word, all.size());
    return all.size() - 1;
  }

  std::vector<Scalar> all;

 private:
  static constexpr size_t kMost = 1 << 15, kMostOfFeature = 512, kMostBytes = 128;

  struct Known {
    Type type = Type::kNone;
    Counts numbers;  // Each plus 1.
  };
  std::vector<Known> by_key_;
  std::string scratch_;
};

}  // namespace recordgate
