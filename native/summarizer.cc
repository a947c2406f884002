#include "summarizer.h"

#include <utility>

#include "dates.h"
#include "images.h"

namespace recordgate {
namespace {

void flush_lengths(FeatureSummary& to) {
  if (to.usual_records) to.lengths.add_integer(to.usual_length, std::exchange(to.usual_records, 0));
}

void flush_all_lengths(FeatureSummary& to) {
  flush_lengths(to);
  for (FeatureSummary& position : to.positions) flush_lengths(position);
  if (to.elements) flush_all_lengths(*to.elements);
}

inline void add_record(FeatureSummary& to, Kind kind, uint64_t length, uint8_t seen,
                       uint64_t times = 1) {
  to.counters[(int(kind) + 3) % 4] += times;
  to.counters[kNonzeroRecords] += (seen & 1) * times;
  if (seen > 1)
    to.counters[kNanRecords] += (seen >> 1 & 1) * times,
        to.counters[kInfiniteRecords] += (seen >> 2) * times;
  if (length != to.usual_length) flush_lengths(to), to.usual_length = length;
  to.usual_records += times;
}

[[gnu::noinline]] void add_date_or_image(Bytes value, FeatureSummary& to, uint64_t times) {
  if (const auto day = day_of(value)) return to.made(to.days).add_integer(uint64_t(*day), times);
  const ImageHeader header = image_header(value);
  if (header.format.empty()) return;
  FeatureSummary::Images& images = to.made(to.images);
  images.formats[std::string(header.format)] += times;
  if (header.channels) images.channels.add(header.channels, times);
  if (!header.height || !header.width) return;
  images.heights.add(header.height, times);
  images.widths.add(header.width, times);
}

bool has_positions(const Values& values) {
  return values.count - 2 < FeatureSummary::kMostPositions - 1 && values.type > Type::kBytes;
}

bool is_date(const Form& form) {
  return form.meaning == Form::kInstant && form.nanoseconds(1) == 86400000000000;
}

}  // namespace

Summarizer::Summarizer(Names& names, const Slicer* slicer, const std::vector<std::string>& tensors)
    : Visitor(names), slicer_(slicer), slices_(slicer ? slicer->slicings.size() : 0) {
  for (const std::string& name : tensors)
    tensors_.insert(tensors_.end(), {names.label(name), names.label(name, true)});
}

inline FeatureSummary& Summarizer::summary_of(Target& target, Key key, const Form& form) {
  if (key >= target.by_key.size() || !target.by_key[key]) start(target, key, form);
  return *target.by_key[key];
}

[[gnu::noinline]] void Summarizer::start(Target& target, Key key, const Form& form) {
  Summary& summary = *target.summary;
  target.by_key.resize(names.key_count());
  target.by_key[key] = &summary.feature(std::string(names.name(key)), is_list(key));
  target.by_key[key]->counters[kDatePartitions] += form.meaning == Form::kDatePartition;
  if (summary.features.size() + summary.feature_lists.size() > Summary::kMostFeatures)
    summary.check_size();
}

// `times` is for a single value that many records hold.
[[gnu::always_inline]] inline uint8_t Summarizer::add_values(const Values& values,
                                                             FeatureSummary& to, uint64_t times) {
  uint8_t seen = 0;
  auto add_float = [&](double value) {
    if (value == 0) return void(to.floats.zeros += times);
    if (std::isfinite(value)) {
      seen |= kSawNonzero;
      return to.floats.add(load<uint64_t>(bytes_of(&value).data()), times);
    }
    seen |= value != value ? kSawNan : kSawInfinity;
    to.counters[value != value ? kNan : value > 0 ? kPositiveInfinity : kNegativeInfinity] += times;
  };
  auto add_integer = [&](uint64_t value) {
    seen |= value != 0;
    to.integers.add_integer(value, times);
  };
  if (values.type == Type::kBytes) {
    each_string(values, [&](Bytes value) {
      hashes_.push_back(to.strings.add(value, times));
      if (value.size() >= kShortestDate) add_date_or_image(value, to, times);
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
          to.made(to.large).add(uint64_t(numbers[i]), times);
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

// Those of one record, which are its steps or its tensors if there are several.
[[gnu::noinline]] void Summarizer::add_positions(Record::Lists lists, FeatureSummary& to) {
  std::array<uint32_t, FeatureSummary::kMostPositions> counts = {};
  std::array<uint8_t, FeatureSummary::kMostPositions> seen = {};
  Kind kind = Kind::kNone;
  for (const Values& values : lists) {
    if (kind == Kind::kNone) kind = values.kind();
    if (values.kind() != kind || !has_positions(values)) continue;
    while (to.positions.size() < values.count) to.positions.emplace_back(true);
    const Bytes data = number_bytes(values, scratch_);
    const size_t width = data.size() / values.count;
    const Type type = values.type == Type::kInt32 ? Type::kInt64 : values.type;
    for (size_t i = 0; i < values.count; ++i) {
      seen[i] |=
          add_values({type, Values::kArray, 1, data.substr(i * width, width)}, to.positions[i]);
      ++counts[i];
    }
  }
  for (size_t i = 0; i < counts.size() && counts[i]; ++i)
    add_record(to.positions[i], kind, counts[i], seen[i]);
}

// As one record, whose values are those of all the lists.
void Summarizer::add_lists(Record::Lists lists, FeatureSummary& to) {
  Kind kind = Kind::kNone;
  uint64_t length = 0;
  uint8_t seen = 0;
  for (const Values& values : lists) {
    if (kind == Kind::kNone) kind = values.kind();
    if (values.type == Type::kNone || values.kind() != kind) {  // No parser reads a second kind.
      ++to.counters[kKindlessSteps];
      continue;
    }
    to.made(to.steps).lengths.add_integer(values.count);
    length += values.count;
    seen |= add_values(values, to);
  }
  to.made(to.steps).counts.add_integer(lists.size);
  add_record(to, kind, length, seen);
  finish_strings(to);
  add_positions(lists, to);
}

[[gnu::always_inline]] inline void Summarizer::add(const Record& record, const Feature& feature,
                                                   FeatureSummary& to) {
  const Values& values = feature.values;
  if (is_list(feature.key)) return add_lists(record.lists(feature), to);
  if (values.type == Type::kNone) return void(++to.counters[kKindlessRecords]);
  const uint64_t length = feature.tensor ? feature.tensor->size : values.count;
  add_record(to, values.kind(), length, add_values(values, to));
  if (values.type == Type::kBytes) finish_strings(to);
  if (length > values.count) {  // A sparse tensor's zeros.
    (values.kind() == Kind::kFloat ? to.floats : to.integers).zeros += length - values.count;
  } else if (has_positions(values)) {
    add_positions({&values, 1}, to);
  }
  if (feature.form && is_date(*feature.form)) {
    const Array<int64_t> days = array_of<int64_t>(number_bytes(values, scratch_));
    for (size_t i = 0; i < days.size; ++i) to.made(to.days).add_integer(uint64_t(days[i]));
  }
}

void Summarizer::add_in_slices(const Record& record) {
  current_.assign(1, &whole_);
  for (size_t i = 0; i < slices_.size(); ++i) {
    const Slicing& slicing = slicer_->slicings[i];
    if (!slicing.current) continue;
    if (slicing.current > slices_[i].size()) {
      const std::string by(names.name(slicing.key));
      slices_[i].push_back({&summary_->slice(by, slicing.slices[slicing.current].value)});
    }
    current_.push_back(&slices_[i][slicing.current - 1]);
    // It takes a walk over every slice, so it is done only now and then.
    if (++current_.back()->summary->records == 1 || !(summary_->records & 0x3fff))
      summary_->check_size();
  }
  numbers_.clear();
  const bool may_count = summary_->records <= UINT32_MAX;
  for (const Feature& feature : record.features) {
    if (const size_t number = scalars_.number(feature); number != Scalars::kNone && may_count) {
      numbers_.push_back(number);
      continue;
    }
    for (Target* target : current_)
      add(record, feature, summary_of(*target, feature.key, feature.any_form()));
  }
  for (Target* target : current_) {
    target->counts.resize(scalars_.all.size());
    for (size_t number : numbers_) ++target->counts[number];
  }
}

void Summarizer::visit(const Frame&, const Record& record) {
  ++summary_->records;
  summary_->fingerprints.add(fingerprinter_.content(record, counts_as_content).low, 1);
  if (slicer_) {
    add_in_slices(record);
  } else {
    for (const Feature& feature : record.features)
      add(record, feature, summary_of(whole_, feature.key, feature.any_form()));
  }
  if (!tensors_.empty()) set_aside_tensors(record);
}

void Summarizer::set_aside_tensors(const Record& record) {
  for (Key key : tensors_) {
    const Feature* feature = record.find(key);
    if (!feature) continue;
    Encoded item{key, {}, {}};
    for (Target* target : current_) item.summaries.push_back(&summary_of(*target, key, kNoForm));
    for (const Values& values : record.lists(*feature)) {
      if (values.type != Type::kBytes) continue;
      each_string(values, [&](Bytes value) { item.values.push_back({std::string(value)}); });
    }
    encoded.push_back(std::move(item));
  }
}

void Summarizer::add_elements(const Encoded& item, const std::vector<Values>& tensors) {
  for (FeatureSummary* to : item.summaries) {
    FeatureSummary& elements = to->made(to->elements);
    if (!tensors.empty()) add_lists({tensors.data(), tensors.size()}, elements);
  }
}

void Summarizer::finish(Target& target) {
  for (size_t number = 0; number < target.counts.size(); ++number) {
    const uint64_t times = target.counts[number];
    if (!times) continue;
    const Scalars::Scalar& scalar = scalars_.all[number];
    FeatureSummary& to = summary_of(target, scalar.key, kNoForm);
    add_record(to, kind_of(scalar.type), 1, add_values(scalar.values(), to, times), times);
    hashes_.clear();
  }
  for (FeatureSummary* feature : target.by_key) {
    if (feature) flush_all_lengths(*feature);
  }
}

std::unique_ptr<Summary> Summarizer::take() {
  finish(whole_);
  for (size_t i = 0; i < slices_.size(); ++i) {
    const Slicing& slicing = slicer_->slicings[i];
    if (slicing.too_many) {
      summary_->slices[std::string(names.name(slicing.key))] = {true, {}};
      continue;
    }
    for (Target& slice : slices_[i]) finish(slice), summary_->check_size();
  }
  summary_->check_size();
  std::unique_ptr<Summary> whole = std::exchange(summary_, std::make_unique<Summary>());
  whole_ = {summary_.get()};
  slicer_ = nullptr, slices_.clear(), current_.resize(1), encoded.clear(), taken.clear();
  return whole;
}

}  // namespace recordgate
