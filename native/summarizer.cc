#include "summarizer.h"

#include <utility>

#include "images.h"

namespace recordgate {
namespace {

template <class T>
T& made(std::unique_ptr<T>& item) {
  if (!item) item = std::make_unique<T>();
  return *item;
}

void check_size(const Summary& summary) {
  if (summary.features.size() + summary.feature_lists.size() > Summary::kMostFeatures)
    throw Refusal("the data has more than 100,000 features, the limit");
}

void flush_lengths(FeatureSummary& to) {
  if (to.usual_records) to.lengths.add_integer(to.usual_length, std::exchange(to.usual_records, 0));
}

inline void add_record(FeatureSummary& to, Kind kind, uint64_t length, uint8_t seen) {
  ++to.counters[(int(kind) + 3) % 4];
  to.counters[kNonzeroRecords] += seen & 1;
  if (seen > 1)
    to.counters[kNanRecords] += seen >> 1 & 1, to.counters[kInfiniteRecords] += seen >> 2;
  if (length != to.usual_length) flush_lengths(to), to.usual_length = length;
  ++to.usual_records;
}

[[gnu::noinline]] void add_image(Bytes value, FeatureSummary& to) {
  const ImageHeader header = image_header(value);
  if (header.format.empty()) return;
  FeatureSummary::Images& images = made(to.images);
  ++images.formats[std::string(header.format)];
  if (!header.height || !header.width) return;
  images.heights.add(header.height);
  images.widths.add(header.width);
}

}  // namespace

void FeatureSummary::merge(const FeatureSummary& other) {
  for (size_t i = 0; i < counters.size(); ++i) counters[i] += other.counters[i];
  floats.merge(other.floats);
  integers.merge(other.integers);
  strings.merge(other.strings);
  lengths.merge(other.lengths);
  if (other.large) made(large).merge(*other.large);
  if (other.steps) {
    made(steps).counts.merge(other.steps->counts);
    steps->lengths.merge(other.steps->lengths);
  }
  if (other.images) {
    for (const auto& [format, count] : other.images->formats) made(images).formats[format] += count;
    images->heights.merge(other.images->heights);
    images->widths.merge(other.images->widths);
  }
}

void Summary::merge(const Summary& other) {
  records += other.records;
  for (const auto& [name, theirs] : other.features) features[name].merge(theirs);
  for (const auto& [name, theirs] : other.feature_lists) feature_lists[name].merge(theirs);
  check_size(*this);
}

[[gnu::noinline]] FeatureSummary* Summarizer::start(const Feature& feature) {
  const Key key = feature.key;
  auto& features = is_list(key) ? summary_.feature_lists : summary_.features;
  by_key_[key] = &features[std::string(names.name(key))];
  by_key_[key]->counters[kDatePartitions] += feature.any_form().meaning == Form::kDatePartition;
  check_size(summary_);
  return by_key_[key];
}

inline uint8_t Summarizer::add_values(const Values& values, FeatureSummary& to) {
  uint8_t seen = 0;
  auto add_float = [&](double value) {
    if (value == 0) return void(++to.floats.zeros);
    if (std::isfinite(value)) {
      seen |= kSawNonzero;
      return to.floats.add(load<uint64_t>(bytes_of(&value).data()));
    }
    seen |= value != value ? kSawNan : kSawInfinity;
    ++to.counters[value != value ? kNan : value > 0 ? kPositiveInfinity : kNegativeInfinity];
  };
  auto add_integer = [&](uint64_t value) {
    seen |= value != 0;
    to.integers.add_integer(value);
  };
  if (values.type == Type::kBytes) {
    each_string(values, [&](Bytes value) {
      hashes_.push_back(to.strings.add(value));
      if (value.size() >= kSmallestImage) add_image(value, to);
    });
  } else if (values.type == Type::kInt64 && values.layout == Values::kVarints) {
    Reader reader(values.data);
    for (uint64_t value; reader.varint(value);) add_integer(value);
  } else if (values.type == Type::kFloat32) {
    const Bytes data =
        values.layout == Values::kArray ? values.data : number_bytes(values, scratch_);
    const Array<float> floats = array_of<float>(data);
    size_t i = 0;
    for (; i + 8 <= floats.size; i += 8) {  // Grids are mostly zeros, in runs.
      const Array<uint64_t> words{data.data() + 4 * i, 4};
      if ((words[0] | words[1] | words[2] | words[3]) & 0x7fffffff7fffffff) {
        for (size_t j = i; j < i + 8; ++j) add_float(floats[j]);
      } else {
        to.floats.zeros += 8;
      }
    }
    for (; i < floats.size; ++i) add_float(floats[i]);
  } else {
    with_numbers(values, scratch_, [&](auto numbers) {
      for (size_t i = 0; i < numbers.size; ++i) {
        if constexpr (std::is_floating_point_v<decltype(numbers[0])>) {
          add_float(numbers[i]);
        } else if (values.type == Type::kUint64 && int64_t(numbers[i]) < 0) {
          seen |= kSawNonzero;
          made(to.large).add(uint64_t(numbers[i]));
        } else {
          add_integer(uint64_t(numbers[i]));
        }
      }
    });
  }
  return seen;
}

inline void Summarizer::finish_strings(FeatureSummary& to) {
  if (hashes_.size() > 1) to.strings.add_repeats(hashes_, hash_counts_);
  hashes_.clear();
}

void Summarizer::visit(const Frame&, const Record& record) {
  ++summary_.records;
  by_key_.resize(names.key_count());
  for (const Feature& feature : record.features) {
    FeatureSummary* known = by_key_[feature.key];
    FeatureSummary& to = *(known ? known : start(feature));
    const Values& values = feature.values;
    if (is_list(feature.key)) {
      add_list(record, feature, to);
    } else if (values.type == Type::kNone) {
      ++to.counters[kKindlessRecords];
    } else {
      const uint64_t length = feature.tensor ? feature.tensor->size : values.count;
      add_record(to, values.kind(), length, add_values(values, to));
      if (values.type == Type::kBytes) finish_strings(to);
      if (length > values.count)  // A sparse tensor's zeros.
        (values.kind() == Kind::kFloat ? to.floats : to.integers).zeros += length - values.count;
    }
  }
}

[[gnu::noinline]] void Summarizer::add_list(const Record& record, const Feature& feature,
                                            FeatureSummary& to) {
  FeatureSummary::Steps& steps = made(to.steps);
  steps.counts.add_integer(feature.steps);
  Kind kind = Kind::kNone;
  uint64_t length = 0;
  uint8_t seen = 0;
  for (const Values& values : record.lists(feature)) {
    if (kind == Kind::kNone) kind = values.kind();
    if (values.type == Type::kNone || values.kind() != kind) {  // No parser reads a second kind.
      ++to.counters[kKindlessSteps];
      continue;
    }
    steps.lengths.add_integer(values.count);
    length += values.count;
    seen |= add_values(values, to);
  }
  add_record(to, kind, length, seen);
  finish_strings(to);
}

Summary Summarizer::take() {
  for (FeatureSummary* feature : std::exchange(by_key_, {})) {
    if (feature) flush_lengths(*feature);
  }
  return std::exchange(summary_, {});
}

}  // namespace recordgate
