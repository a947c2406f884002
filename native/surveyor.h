// Counts what each feature holds, from which Python works out what is normal for a dataset.
#pragma once

#include <array>
#include <cmath>
#include <map>
#include <tuple>

#include "key_join.h"
#include "media.h"
#include "scan.h"

namespace recordgate {

// As Facts in validation/defaults/survey.py, which says what each field counts.
struct Facts {
  std::array<uint64_t, 4> kinds = {};  // Records, by Kind.
  uint64_t floats = 0, finite = 0;
  std::array<uint64_t, 3> media = {};  // Strings, by Media.
  uint64_t long_strings = 0, long_lists = 0, values = 0, size = 0;
};

// A sample of a feature's distinct values: the least hash in each slot. The lowest bit is cleared
// once a second record has that hash. Samples merge in any order.
struct ValueSample {
  static constexpr size_t kSlots = 128;
  std::vector<uint64_t> least;  // Empty until it is first used.

  void add(size_t slot, uint64_t hash) {
    if (least.empty()) least.assign(kSlots, UINT64_MAX);
    uint64_t& held = least[slot];
    if (hash == UINT64_MAX) return;
    held = (hash | 1) == (held | 1) ? hash & ~uint64_t(1) : std::min(hash, held);
  }
};

class Surveyor : public Visitor {
 public:
  static constexpr size_t kLongString = 100, kMostLayouts = 1 << 16, kMostSampled = 1 << 13;
  using Layout = std::tuple<Key, Type, bool, std::vector<uint64_t>>;  // The bool is for sparse.

  Surveyor(Names& names, bool counts_layouts, bool samples_values = false)
      : Visitor(names), counts_layouts_(counts_layouts), samples_values_(samples_values) {}

  void visit(const Frame&, const Record& record) override {
    ++records;
    if (facts.size() < names.key_count()) facts.resize(names.key_count());
    for (const Feature& feature : record.features) {
      Facts& own = facts[feature.key];
      Kind kind = Kind::kNone;
      for (const Values& values : record.lists(feature)) {
        const Kind found = values.kind();
        if (kind == Kind::kNone) kind = found;
        if (found == Kind::kBytes) add_strings(values, own);
        if (found == Kind::kFloat && !own.finite) add_floats(feature, values, own);
      }
      ++own.kinds[size_t(kind)];
      if (counts_layouts_) add_layout(feature);
    }
    if (samples_values_) add_samples(record);
  }

  // Takes each feature's hash from a collector that visits each record first.
  void share_hashes(const KeyCollector& keys) { hashed_ = &keys.hashes; }

  uint64_t records = 0;
  std::vector<Facts> facts;  // By key, as is the next.
  std::vector<ValueSample> samples;
  std::map<Layout, uint64_t> layouts;

 private:
  void add_samples(const Record& record) {
    if (samples.size() < facts.size()) samples.resize(std::min(facts.size(), kMostSampled));
    const Hash* known =
        hashed_ && hashed_->size() == record.features.size() ? hashed_->data() : nullptr;
    for (const Feature& feature : record.features) {
      Facts& own = facts[feature.key];
      Hash hash = known ? *known++ : Hash();
      if (feature.values.count == 1 && feature.values.type != Type::kBytes) {
        ++own.values, own.size += 8;
      } else if (add_lists(record, feature, own)) {
        continue;
      }
      if (feature.key >= kMostSampled || !counts_as_content(feature)) continue;
      if (!known) hash = fingerprinter_.of(record, feature);
      samples[feature.key].add(hash.high % ValueSample::kSlots, hash.low | 1);
    }
  }

  // True for a long list, which is taken to be unique.
  bool add_lists(const Record& record, const Feature& feature, Facts& own) {
    size_t telling = 0;
    for (const Values& values : record.lists(feature)) {
      const bool is_text = values.kind() == Kind::kBytes;
      own.values += values.count;
      own.size += is_text ? size_of_strings(values) : 8 * values.count;
      if (!is_text && telling < kLongList && (values.count >= kLongList || feature.steps))
        telling += count_telling(values);
    }
    own.long_lists += telling >= kLongList;
    return telling >= kLongList;
  }

  static size_t size_of_strings(const Values& values) {
    size_t size = 0;
    each_string(values, [&](Bytes value) { size += value.size(); });
    return size;
  }

  // The numbers other than 0 and 1, as far as a long list needs. A one-hot vector has none.
  size_t count_telling(const Values& values) {
    if (values.count > 1024) return kLongList;
    size_t count = 0;
    with_numbers(values, scratch_, [&](auto numbers) {
      for (size_t i = 0; i < numbers.size && count < kLongList; ++i)
        count += numbers[i] != 0 && numbers[i] != 1;
    });
    return count;
  }

  static void add_strings(const Values& values, Facts& own) {
    if (values.data.size() < kShortestMedia) {
      own.media[size_t(Media::kOther)] += values.count;
      return;
    }
    each_string(values, [&](Bytes value) {
      ++own.media[size_t(media_of(value))];
      own.long_strings += value.size() >= kLongString;
    });
  }

  void add_floats(const Feature& feature, const Values& values, Facts& own) {
    own.floats += values.count;
    own.finite = feature.tensor && feature.tensor->size > values.count;  // It has unstored zeros.
    with_numbers(values, scratch_, [&](auto numbers) {
      for (size_t i = 0; i < numbers.size && !own.finite; ++i)
        own.finite = std::isfinite(double(numbers[i]));
    });
  }

  void add_layout(const Feature& feature) {
    auto& [key, type, sparse, shape] = layout_;
    key = feature.key, type = feature.values.type, sparse = feature.sparse();
    feature.tensor ? void(shape = feature.tensor->shape) : shape.assign(1, feature.length());
    if (layouts.size() < kMostLayouts || layouts.count(layout_)) ++layouts[layout_];
  }

  static constexpr size_t kLongList = 16;
  bool counts_layouts_, samples_values_;
  Fingerprinter fingerprinter_{false};
  const std::vector<Hash>* hashed_ = nullptr;
  Layout layout_;  // Kept between calls, so that its shape is not allocated again.
  std::string scratch_;
};

}  // namespace recordgate
