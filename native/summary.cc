// How summaries merge. summarizer.cc fills them.
#include "summarizer.h"

namespace recordgate {

void FeatureSummary::merge(const FeatureSummary& other) {
  for (size_t i = 0; i < counters.size(); ++i) counters[i] += other.counters[i];
  floats.merge(other.floats);
  integers.merge(other.integers);
  strings.merge(other.strings);
  lengths.merge(other.lengths);
  if (other.large) made(large).merge(*other.large);
  if (other.days) made(days).merge(*other.days);
  if (other.elements) made(elements).merge(*other.elements);
  if (other.steps) {
    made(steps).counts.merge(other.steps->counts);
    steps->lengths.merge(other.steps->lengths);
  }
  if (other.images) {
    for (const auto& [format, count] : other.images->formats) made(images).formats[format] += count;
    images->heights.merge(other.images->heights);
    images->widths.merge(other.images->widths);
    images->channels.merge(other.images->channels);
  }
  while (positions.size() < other.positions.size()) positions.emplace_back(true);
  for (size_t i = 0; i < other.positions.size(); ++i) positions[i].merge(other.positions[i]);
}

FeatureSummary& Summary::feature(const std::string& name, bool is_list) {
  return (is_list ? feature_lists : features).try_emplace(name, is_small).first->second;
}

Summary& Summary::slice(const std::string& by, const std::string& value) {
  std::unique_ptr<Summary>& own = slices[by].by_value[value];
  return *(own ? own : own = std::make_unique<Summary>(true));
}

void Summary::check_size() const {
  if (features.size() + feature_lists.size() > kMostFeatures)
    throw Refusal("the data has more than 100,000 features, the limit");
  size_t size = 0;
  for (const auto& [by, own] : slices) {
    for (const auto& [value, slice] : own.by_value) {
      for (const auto* some : {&slice->features, &slice->feature_lists}) {
        for (const auto& [name, feature] : *some) size += feature.size();
      }
    }
  }
  if (size > kMostInSlices) {
    throw Refusal(
        "the slices of a split have more than 50,000 features and list positions in all, the "
        "limit; slice by a feature with fewer values");
  }
}

void Summary::merge(const Summary& other) {
  records += other.records;
  fingerprints.merge(other.fingerprints);
  for (const auto& [name, theirs] : other.features) feature(name, false).merge(theirs);
  for (const auto& [name, theirs] : other.feature_lists) feature(name, true).merge(theirs);
  for (const auto& [by, theirs] : other.slices) {
    Slices& ours = slices[by];
    size_t count = ours.by_value.size();
    for (const auto& [value, _] : theirs.by_value) count += !ours.by_value.count(value);
    ours.too_many |= theirs.too_many || count > kMostSlices;
    if (ours.too_many) {
      ours.by_value.clear();
    } else {
      for (const auto& [value, summary] : theirs.by_value) slice(by, value).merge(*summary);
    }
  }
  check_size();
}

}  // namespace recordgate
