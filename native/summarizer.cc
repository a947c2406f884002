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

inline void add_record(FeatureSummary& to, Kind kind, uint64_t length, uint8_t seen) {
  ++to.counters[(int(kind) + 3) % 4];
  to.counters[kNonzeroRecords] += seen & 1;
  if (seen > 1)
    to.counters[kNanRecords] += seen >> 1 & 1, to.counters[kInfiniteRecords] += seen >> 2;
  if (length != to.usual_length) flush_lengths(to), to.usual_length = length;
  ++to.usual_records;
}

[[gnu::noinline]] void add_date_or_image(Bytes value, FeatureSummary& to) {
  if (const auto day = day_of(value)) return to.made(to.days).add_integer(uint64_t(*day));
  const ImageHeader header = image_header(value);
  if (header.format.empty()) return;
  FeatureSummary::Images& images = to.made(to.images);
  ++images.formats[std::string(header.format)];
  if (header.channels) images.channels.add(header.channels);
  if (!header.height || !header.width) return;
  images.heights.add(header.height);
  images.widths.add(header.width);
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

inline Summarizer::Target::Entry& Summarizer::entry(Target& target, const Feature& feature) {
  if (!target.by_key[feature.key].summary) start(target, feature);
  return target.by_key[feature.key];
}

[[gnu::noinline]] void Summarizer::start(Target& target, const Feature& feature) {
  const Key key = feature.key;
  FeatureSummary& made = target.summary->feature(std::string(names.name(key)), is_list(key));
  made.counters[kDatePartitions] += feature.any_form().meaning == Form::kDatePartition;
  const bool is_tensor = std::count(tensors_.begin(), tensors_.end(), key);
  // A record that is in several slices would be merged once for each.
  const bool may_wait = !is_tensor && !slices_.empty() && current_[0] == &target;
  target.by_key[key] = {&made, 0, may_wait};
  target.summary->check_size();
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
      if (value.size() >= kShortestDate) add_date_or_image(value, to);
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
          to.made(to.large).add(uint64_t(numbers[i]));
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

// Whether the slice can take this value too, and still be merged into the whole with no loss.
inline bool Summarizer::has_room(Target::Entry& own, const Feature& feature) {
  if (feature.values.count > 1 || feature.tensor || is_list(feature.key)) return false;
  if (!own.room) {
    const FeatureSummary& to = *own.summary;
    size_t used = to.floats.few.size() + to.integers.few.size() + to.strings.few.size();
    used += to.large ? to.large->few.size() : 0;
    own.room = uint32_t(to.lengths.room().exact - used);
  }
  return own.room && own.room--;
}

[[gnu::noinline]] void Summarizer::catch_up(Target::Entry& own, Key key) {
  flush_lengths(*own.summary);
  summary_->feature(std::string(names.name(key)), is_list(key)).merge(*own.summary);
  own.is_ahead = false;
}

// Leaves in `current_` one for each slicing, which is null if the record is in none of its slices.
void Summarizer::find_slices() {
  current_.assign(slices_.size(), nullptr);
  for (size_t i = 0; i < slices_.size(); ++i) {
    const Slicing& slicing = slicer_->slicings[i];
    if (!slicing.current) continue;
    if (slicing.current > slices_[i].size()) {
      const std::string by(names.name(slicing.key));
      slices_[i].push_back({&summary_->slice(by, slicing.slices[slicing.current].value)});
    }
    Target& target = *(current_[i] = &slices_[i][slicing.current - 1]);
    target.by_key.resize(names.key_count());
    // It takes a walk over every slice, so it is done only now and then.
    if (++target.summary->records == 1 || !(summary_->records & 0x3fff)) summary_->check_size();
  }
}

void Summarizer::visit(const Frame&, const Record& record) {
  ++summary_->records;
  summary_->fingerprints.add(fingerprinter_.content(record, counts_as_content).low, 1);
  whole_.by_key.resize(names.key_count());
  if (slicer_) find_slices();
  for (const Feature& feature : record.features) {
    bool may_wait = false;
    for (Target* slice : current_) {
      if (!slice) continue;
      Target::Entry& own = entry(*slice, feature);
      if (own.is_ahead && !has_room(own, feature)) catch_up(own, feature.key);
      may_wait |= own.is_ahead;
      add(record, feature, *own.summary);
    }
    if (!may_wait) add(record, feature, *entry(whole_, feature).summary);
  }
  if (!tensors_.empty()) set_aside_tensors(record);
}

void Summarizer::set_aside_tensors(const Record& record) {
  for (Key key : tensors_) {
    const Feature* feature = record.find(key);
    if (!feature) continue;
    Encoded item{key, {}, {whole_.by_key[key].summary}};
    for (Target* slice : current_) {
      if (slice) item.summaries.push_back(slice->by_key[key].summary);
    }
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

std::unique_ptr<Summary> Summarizer::take() {
  for (size_t i = 0; i < slices_.size(); ++i) {
    for (Target& slice : slices_[i]) {
      for (Key key = 0; key < slice.by_key.size(); ++key) {
        Target::Entry& own = slice.by_key[key];
        if (own.is_ahead) catch_up(own, key);
        if (own.summary) flush_all_lengths(*own.summary);
      }
    }
    const Slicing& slicing = slicer_->slicings[i];
    if (slicing.too_many) summary_->slices[std::string(names.name(slicing.key))] = {true, {}};
  }
  for (const Target::Entry& own : whole_.by_key) {
    if (own.summary) flush_all_lengths(*own.summary);
  }
  summary_->check_size();
  std::unique_ptr<Summary> whole = std::exchange(summary_, std::make_unique<Summary>());
  whole_ = {summary_.get()};
  slicer_ = nullptr, slices_.clear(), current_.clear(), encoded.clear(), taken.clear();
  return whole;
}

}  // namespace recordgate
