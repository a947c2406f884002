// Tells which slices each record is in, and counts the records of each slice.
#pragma once

#include <map>

#include "hits.h"
#include "scan.h"

namespace recordgate {

constexpr size_t kMostSlices = 100;

// The slices by one feature. They are numbered from 1, and 0 stands for none.
struct Slicing {
  struct Slice {
    std::string value;  // As text.
    uint64_t records = 0;
    std::vector<uint64_t> held;  // The records that hold each counted feature.
  };

  Key key;
  bool too_many = false;  // From then on, no record is in a slice.
  uint8_t current = 0;    // Of the last record.
  std::vector<Slice> slices = std::vector<Slice>(1);
  std::unordered_map<std::string, uint8_t> numbers = {};
  std::string by_index = {};  // Each record's number, from the slicer's `first` on.
};

// It must see a record before the visitors that ask it.
class Slicer : public Visitor {
 public:
  // `counted` are names, each with whether it is a feature list. With `first`, it fills `by_index`.
  Slicer(Names& names, const std::vector<std::string>& by,
         const std::vector<std::pair<std::string, bool>>& counted, std::optional<uint64_t> first)
      : Visitor(names), first_(first) {
    for (const std::string& name : by) slicings.push_back({names.label(name)});
    for (const auto& [name, list] : counted) counted_.push_back(names.label(name, list));
  }

  void visit(const Frame& frame, const Record& record) override {
    for (Slicing& slicing : slicings) {
      slicing.current = number_of(record.find(slicing.key), slicing);
      Slicing::Slice& slice = slicing.slices[slicing.current];
      ++slice.records;
      slice.held.resize(counted_.size());
      for (size_t i = 0; i < counted_.size(); ++i)
        slice.held[i] += is_held(record.find(counted_[i]));
      if (!first_ || frame.index < *first_) continue;
      const size_t at = frame.index - *first_;
      if (at >= slicing.by_index.size()) slicing.by_index.resize(at + 1);
      slicing.by_index[at] = char(slicing.current);
    }
  }

  std::vector<Slicing> slicings;

 private:
  uint8_t number_of(const Feature* feature, Slicing& slicing) {
    if (slicing.too_many || !feature || feature->values.count != 1 || feature->length() != 1)
      return 0;
    text_.clear();
    append_text(*feature, text_);
    if (auto known = slicing.numbers.find(text_); known != slicing.numbers.end())
      return known->second;
    if ((slicing.too_many = slicing.numbers.size() == kMostSlices)) return 0;
    slicing.slices.push_back({text_, 0, {}});
    return slicing.numbers[text_] = uint8_t(slicing.slices.size() - 1);
  }

  std::vector<Key> counted_;
  std::optional<uint64_t> first_;
  std::string text_;
};

}  // namespace recordgate
