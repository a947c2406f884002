// Counts what each feature holds, from which Python works out what is normal for a dataset.
#pragma once

#include <array>
#include <cmath>
#include <map>
#include <tuple>

#include "media.h"
#include "scan.h"

namespace recordgate {

// As Facts in validation/defaults/survey.py, which says what each field counts.
struct Facts {
  std::array<uint64_t, 4> kinds = {};  // Records, by Kind.
  uint64_t floats = 0, finite = 0;
  std::array<uint64_t, 3> media = {};  // Strings, by Media.
  uint64_t long_strings = 0;
};

class Surveyor : public Visitor {
 public:
  static constexpr size_t kLongString = 100, kMostLayouts = 1 << 16;
  using Layout = std::tuple<Key, Type, bool, std::vector<uint64_t>>;  // The bool is for sparse.

  Surveyor(Names& names, bool counts_layouts) : Visitor(names), counts_layouts_(counts_layouts) {}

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
  }

  uint64_t records = 0;
  std::vector<Facts> facts;  // By key.
  std::map<Layout, uint64_t> layouts;

 private:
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

  bool counts_layouts_;
  Layout layout_;  // Kept between calls, so that its shape is not allocated again.
  std::string scratch_;
};

}  // namespace recordgate
