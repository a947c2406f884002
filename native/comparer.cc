#include "comparer.h"

#include <utility>

#include "images.h"

namespace recordgate {
namespace {

constexpr size_t kPictures = 2, kLeastPicture = 16;

bool is_png_or_jpeg(Bytes value) {
  Bytes format = image_format(value);
  return format == "PNG" || format == "JPEG";
}

// One side's nonzero numbers, as T, laid out over `keys`.
template <class T>
std::vector<T> spread(const Feature& feature, const Values& values,
                      const std::vector<uint64_t>* keys, std::string& scratch) {
  std::vector<T> out(keys ? keys->size() : feature.tensor ? feature.tensor->size : values.count);
  with_numbers(values, scratch, [&](auto numbers) {
    for (size_t i = 0, at = 0; i < numbers.size; ++i) {
      uint64_t key = feature.sparse() ? feature.tensor->keys[i] : i;
      while (keys && (*keys)[at] != key) ++at;
      out[keys ? at : key] = T(numbers[i]);
    }
  });
  return out;
}

bool are_decimals(const Feature& a, const Feature& b) {
  return a.form && b.form && a.form->meaning == Form::kDecimal && b.form->meaning == Form::kDecimal;
}

// Between two texts of Form::decimal. It goes digit by digit, as both may round to one double.
double decimal_distance(Bytes a, Bytes b) {
  auto point = [](Bytes text) { return ptrdiff_t(std::min(text.find('.'), text.size())); };
  auto digit = [&](Bytes text, ptrdiff_t power) {
    const size_t at = size_t(point(text) - power - (power >= 0));
    return at >= text.size() || text[at] == '-' ? 0 : (text[at] - '0') * (text[0] == '-' ? -1 : 1);
  };
  const ptrdiff_t places =
      std::max({ptrdiff_t(1), ptrdiff_t(a.size()) - point(a), ptrdiff_t(b.size()) - point(b)}) - 1;
  double distance = 0;
  for (ptrdiff_t power = std::max(point(a), point(b)); power >= -places; --power)
    distance = distance * 10 + (digit(a, power) - digit(b, power));
  return std::fabs(distance) / std::pow(10.0, double(places));
}

bool are_times(const Feature& a, const Feature& b) {
  return a.form && b.form && a.form->is_time() && b.form->is_time();
}

}  // namespace

bool Side::read(const Batch& batch, const Frame& frame, Ledger* ledger) {
  hits.next();
  ParseError error = batch.read(frame, record);
  if (error) add_unparsable(hits, error, frame, record.names);
  clean = !error && !add_lacking(hits, identity, frame, record);
  if (ledger && !error) ledger->next(identity, record);
  return !error;
}

Comparer::Comparer(const std::vector<std::string>& id, const std::vector<std::string>& group,
                   Tolerances::Lookup tolerances, Options options)
    : identity(names, id, group), tolerances_(names, std::move(tolerances)), options_(options) {
  for (Hits* each : {&hits, &sides[0].hits, &sides[1].hits})
    each->describes_all = options.describes_all;
}

void Comparer::compare_only(const std::vector<std::string>& changed) {
  for (const std::string& name : changed) names.label(name);
  compared_keys_ = names.key_count();
}

bool Comparer::full() const {
  return hits.full() || sides[0].hits.full() || sides[1].hits.full() || encoded.size() >= 1 << 10;
}

// False in a trial, which reports nothing.
bool Comparer::mark_differing(Key key) {
  differs_ = true;
  if (is_trial_) return false;
  last_differing_[key] = pairs;
  return true;
}

Place Comparer::place(int side) const {
  Place place = identity.place(*frames_[side], sides[side].record);
  place.file.data = files_[side];
  return place;
}

template <class Describe>
void Comparer::report(Code code, Key key, Describe&& describe) {
  if (!mark_differing(key)) return;
  hits.add(code, key, [&] { return occurrence(describe()); });
  if (options_.takes_glimpses) add_glimpses(code, key);
  if (options_.ledger) faults_.emplace_back(code, key);
}

void Comparer::pair_in_order(Batch& control, Batch& candidate) {
  bool always_compares =
      options_.compares_equal || options_.takes_glimpses || !sides[0].record.renames.empty();
  while (control.cursor < control.frames.size() && candidate.cursor < candidate.frames.size() &&
         !full()) {
    const Frame& a = *(frames_[0] = &control.frames[control.cursor]);
    const Frame& b = *(frames_[1] = &candidate.frames[candidate.cursor]);
    // A record whose partner is damaged is not compared. The damage fails the diff.
    bool has_control = a.index <= b.index, has_candidate = b.index <= a.index;
    control.cursor += has_control;
    candidate.cursor += has_candidate;
    bool read = has_control && sides[0].read(control, a, options_.ledger);
    if (read && has_candidate && sides[0].clean && control.parser == candidate.parser &&
        !always_compares && !control.table && !candidate.table && a.payload == b.payload) {
      ++pairs;
      if (std::exchange(known_keys_, names.key_count()) == names.key_count()) continue;
      // Python learns from these questions which of its globs match a feature.
      for (const Feature& feature : sides[0].record.features) tolerances_[feature.key];
    } else if (has_candidate && sides[1].read(candidate, b, options_.ledger) && read) {
      ++pairs;
      compare();
      for (int side = 0; differs_ && side < 2; ++side) add_overlaps(side, true);
      if (!options_.takes_glimpses) continue;
      held.resize(names.key_count());
      for (size_t side = 0; side < 2; ++side) {
        for (const Feature& feature : sides[side].record.features) ++held[feature.key][side];
      }
    }
  }
}

void Comparer::add_surplus(Batch& batch, bool candidate, uint64_t partner_frames) {
  Side& side = sides[candidate];
  for (; batch.cursor < batch.frames.size() && !full(); ++batch.cursor) {
    const Frame& frame = batch.frames[batch.cursor];
    bool read = side.read(batch, frame, options_.ledger);
    if (frame.index < partner_frames) continue;
    if (read) add_overlaps(candidate, false);
    Code code = candidate ? Code::kOnlyInCandidate : Code::kOnlyInControl;
    if (Ledger* ledger = options_.ledger; ledger && read) {
      ledger->count({name_of(code)});
      if (ledger->takes_marks) {
        Hash values = candidate ? content_of(side.record) : Hash();
        ledger->mark({name_of(code)}, mark_of(identity_of(side.record), values));
      }
    }
    side.hits.add(code, kNoKey, [&] {
      Place at =
          read ? identity.place(frame, side.record) : Place{frame.index, frame.offset, {}, {}};
      return Occurrence{at, {"surplus", {partner_frames}}, {}};
    });
  }
}

bool Comparer::compare_fetched() {
  for (; next_fetched_ < fetched_.size() && !full(); next_fetched_ += 2) {
    for (size_t side = 0; side < 2; ++side) {
      const Fetched& fetched = fetched_[next_fetched_ + side];
      frames_[side] = &fetched.frame;
      files_[side] = fetched.file;
      if (sides[side].record.parse(*fetched.parser, fetched.frame.payload)) {
        throw Refusal("a shard changed while it was being read");
      }
    }
    compare(fetched_[next_fetched_].faults);
  }
  return next_fetched_ == fetched_.size();
}

void Comparer::compare(uint16_t join_faults) {
  const size_t first_encoded = encoded.size();
  hits.next();
  differs_ = false;
  last_differing_.resize(names.key_count());
  const Record &control = sides[0].record, &candidate = sides[1].record;
  auto compare_key = [&](Key key) {
    if (key >= compared_keys_) return;
    const Tolerance& tolerance = tolerances_[key];
    if (tolerance.otherwise && !needed.count(key)) {
      bool differed = std::exchange(differs_, false);
      is_trial_ = true;
      compare_feature(key, *tolerance.otherwise);
      is_trial_ = false;
      if (std::exchange(differs_, differed)) needed.insert(key);
    }
    compare_feature(key, tolerance);
  };
  size_t shared = 0;
  for (const Feature& before : control.features) {
    shared += candidate.find(before.key) != nullptr;
    compare_key(before.key);
  }
  for (size_t i = 0; shared < candidate.features.size() && i < candidate.features.size(); ++i) {
    if (!control.find(candidate.features[i].key)) compare_key(candidate.features[i].key);
  }
  differing_pairs += differs_;
  if (options_.ledger && differs_) enter_pair(join_faults, first_encoded);
}

Hash Comparer::content_of(const Record& record) {
  return logical_.content(record, [&](const Feature& f) { return !tolerances_[f.key].ignore; });
}

// What the join would know a record by, which does not depend on its place.
Hash Comparer::identity_of(const Record& record) {
  return identity.identifies(record) ? logical_.id(record, identity.id) : content_of(record);
}

void Comparer::enter_pair(uint16_t join_faults, size_t first_encoded) {
  Ledger& ledger = *options_.ledger;
  ledger.next();
  if (join_faults & kIsMoved) ledger.carry(kSplitChanged);
  if (join_faults & kIsRepeat) ledger.carry(kDuplicateId);
  for (const Side& side : sides) {
    identity.each_lacking(side.record, [&](Key key, const char*) {
      ledger.carry({name_of(Code::kMissing), key, &names});
    });
  }
  const Record& candidate = sides[1].record;
  const Hash record = ledger.takes_marks ? identity_of(sides[0].record) : Hash();
  auto mark = [&](Key key) {
    const Feature* feature = ledger.takes_marks ? candidate.find(key) : nullptr;
    return mark_of(record, feature ? logical_.values(candidate, *feature) : Hash());
  };
  for (auto [code, key] : faults_) {
    ledger.count({name_of(code), key, &names});
    ledger.mark({name_of(code), key, &names}, mark(key));
  }
  faults_.clear();
  for (size_t i = first_encoded; i < encoded.size(); ++i) {
    encoded[i].pair = differing_pairs;
    encoded[i].mark = mark(encoded[i].key);
    encoded[i].budgets = ledger.counted;
  }
}

void Comparer::compare_feature(Key key, const Tolerance& tolerance) {
  if (tolerance.ignore) return;
  tolerance_ = &tolerance;
  const Feature *before = sides[0].record.find(key), *after = sides[1].record.find(key);
  if (!before || !after) {
    const Feature& only = before ? *before : *after;
    if (after && options_.takes_glimpses && !is_trial_) {
      uint64_t non_finite = count_non_finite(sides[1].record, only), all = 0;
      for (const Values& values : sides[1].record.lists(only)) all += values.count;
      added[key][0] += all - non_finite;
      added[key][1] += non_finite;
    }
    report(before ? Code::kRemoved : Code::kAdded, key, [&] {
      return Detail{is_list(key) ? "only-list" : "only-feature",
                    {uint64_t(!before), std::string(name_of(only.values.kind())), only.length()}};
    });
  } else if (same_structure(*before, *after) || is_cast(*before, *after)) {
    compare_values(*before, *after);
  } else if (options_.takes_glimpses && !is_trial_ &&
             count_non_finite(sides[1].record, *after) >
                 count_non_finite(sides[0].record, *before)) {
    spoiled.insert(key);
  }
}

// Whether a rescaling made floats of integers, or the reverse. The kind is a finding all the same.
bool Comparer::is_cast(const Feature& control, const Feature& candidate) const {
  if (!tolerance_->rescales || control.shape() != candidate.shape()) return false;
  Record::Lists a = sides[0].record.lists(control), b = sides[1].record.lists(candidate);
  return std::equal(a.begin(), a.end(), b.begin(), [&](const Values& x, const Values& y) {
    return x.kind() > Kind::kBytes && y.kind() > Kind::kBytes &&
           (control.tensor || candidate.tensor || x.count == y.count);
  });
}

void Comparer::add_glimpses(Code code, Key key) {
  Glimpses& kept = glimpses[{code, key}];
  uint64_t rank = rank_of(frames_[1]->index);
  ranks[{code, key}] += rank;
  if (kept.size() == kMostGlimpses && rank > kept.rbegin()->first) return;
  for (size_t side = 0; side < 2; ++side) {
    const Record& record = sides[side].record;
    if (const Feature* feature = record.find(key))
      kept[rank][side].emplace(record, *feature, fingerprinter_);
  }
  if (kept.size() > kMostGlimpses) kept.erase(std::prev(kept.end()));
}

// For a record that has no partner, or one that differs.
void Comparer::add_overlaps(int side, bool is_paired) {
  const Record &record = sides[side].record, &partner = sides[1 - side].record;
  if (!identity.id.empty()) {
    if (!identity.identifies(record)) return;
    Hash id = fingerprinter_.id(record, identity.id);
    if (is_paired && identity.identifies(partner) && id == fingerprinter_.id(partner, identity.id))
      return;
    return overlaps[kNoKey].add(id.low, side);
  }
  Hash whole;
  for (const Feature& feature : record.features) {
    if (tolerances_[feature.key].ignore) continue;
    Hash parts[] = {names.hash(feature.key), fingerprinter_.values(record, feature)};
    whole += hash128(bytes_of(parts, 2));
    if (!is_paired || last_differing_[feature.key] == pairs)
      overlaps[feature.key].add(parts[1].low, side);
  }
  overlaps[kNoKey].add(hash128(bytes_of(&whole)).low, side);
}

bool Comparer::same_structure(const Feature& control, const Feature& candidate) {
  Record::Lists a = sides[0].record.lists(control), b = sides[1].record.lists(candidate);
  auto differ = [&](Code code, size_t step, auto describe) {
    report(code, control.key, [&] {
      Detail detail = describe();
      if (is_list(control.key) && step != SIZE_MAX) detail.step = int64_t(step);
      return detail;
    });
    return false;
  };
  for (size_t i = 0; i < std::min(a.size, b.size); ++i) {
    if (a[i].kind() == b[i].kind() || are_decimals(control, candidate)) continue;
    return differ(Code::kKindDiffers, i, [&] {
      return Detail{"kinds",
                    {std::string(name_of(a[i].kind())), std::string(name_of(b[i].kind()))}};
    });
  }
  if (are_times(control, candidate) && control.form->meaning != candidate.form->meaning) {
    return differ(Code::kKindDiffers, 0, [&] {
      const std::string words[] = {"", "a timestamp", "a time of day", "a duration"};
      return Detail{"kinds", {words[control.form->meaning], words[candidate.form->meaning]}};
    });
  }
  if (a.size != b.size) {
    return differ(Code::kShapeDiffers, SIZE_MAX,
                  [&] { return Detail{"steps", {uint64_t(a.size), uint64_t(b.size)}}; });
  }
  if (control.tensor || candidate.tensor) {
    return control.shape() == candidate.shape() || differ(Code::kShapeDiffers, 0, [&] {
             return Detail{"shapes", {control.shape(), candidate.shape()}};
           });
  }
  for (size_t i = 0; i < a.size; ++i) {
    if (a[i].count == b[i].count) continue;
    return differ(Code::kShapeDiffers, i,
                  [&] { return Detail{"lengths", {uint64_t(a[i].count), uint64_t(b[i].count)}}; });
  }
  return !control.form || !candidate.form || same_nesting(control, candidate);
}

// Where one side is flat, only the joined values count.
bool Comparer::same_nesting(const Feature& control, const Feature& candidate) {
  const Form &a = *control.form, &b = *candidate.form;
  if (!a.depth || !b.depth || tolerance_->flatten) return true;
  if (a.depth == b.depth && a.lengths == b.lengths) return true;
  report(Code::kShapeDiffers, control.key, [&] {
    Detail detail{"depths", {uint64_t(a.depth), uint64_t(b.depth)}};
    Reader others(b.lengths);
    a.each_list([&](uint64_t level, uint64_t position, uint64_t length) {
      uint64_t other;
      if (a.depth != b.depth || !others.varint(other)) return false;
      if (other != length) detail = {"nesting", {level, position, length, other}};
      return other == length;
    });
    return detail;
  });
  return false;
}

// For numbers whose stored values do not tell whether they are equal: two decimals, times in two
// units, or a uint64 and an int64. False for any others. Errors are in the control's unit.
bool Comparer::compare_exactly(const Feature& control, const Feature& candidate) {
  const Values &a = control.values, &b = candidate.values;
  const bool decimals = are_decimals(control, candidate);
  const bool times = are_times(control, candidate) && control.form->scale != candidate.form->scale;
  const bool integers = a.kind() == Kind::kInt && b.kind() == Kind::kInt;
  const bool signs = (a.type == Type::kUint64) != (b.type == Type::kUint64) && integers;
  if (!decimals && !times && (!signs || tolerance_->as_stored)) return false;
  if (tolerance_->rescales || control.sparse() || candidate.sparse()) return false;
  const Form &x = control.any_form(), &y = candidate.any_form();
  const Bytes before = number_bytes(a, scratch_[0]), after = number_bytes(b, scratch_[1]);
  auto integer = [&](const Values& of, const Form& form, Bytes data, size_t i) -> __int128 {
    if (of.type == Type::kUint64) return array_of<uint64_t>(data)[i];
    return times ? form.nanoseconds(array_of<int64_t>(data)[i]) : array_of<int64_t>(data)[i];
  };
  auto text = [&](const Values& of, const Form& form, Bytes data, size_t i) {
    if (decimals) return form.decimal(i, of.count);
    if (of.type == Type::kUint64) return std::to_string(array_of<uint64_t>(data)[i]);
    std::string digits = std::to_string(array_of<int64_t>(data)[i]);
    return times ? digits + " " + Form::kUnits[form.scale] : digits;
  };
  Measure measure;
  const bool is_same = decimals && x.scale == y.scale && x.decimals == y.decimals;
  for (size_t i = 0; i < a.count && !is_same; ++i) {
    double error, expected, allowed = tolerance_->integer_atol;
    if (integers) {
      const __int128 old = integer(a, x, before, i);
      const double unit = times ? double(x.nanoseconds(1)) : 1;
      error = std::fabs(double(integer(b, y, after, i) - old)) / unit;
      expected = double(old) / unit;
    } else {
      error = decimal_distance(text(a, x, before, i), text(b, y, after, i));
      expected =
          a.type == Type::kFloat64 ? array_of<double>(before)[i] : double(integer(a, x, before, i));
      allowed = tolerance_->atol.value_or(0) + tolerance_->rtol.value_or(0) * std::fabs(expected);
    }
    if (error <= allowed || !measure.add_difference(i, error, expected)) continue;
    measure.control = text(a, x, before, i), measure.candidate = text(b, y, after, i);
  }
  measure.elements = a.count;
  if (measure.exceeds(*tolerance_)) record_change(control, candidate, measure);
  return true;
}

void Comparer::compare_values(const Feature& control, const Feature& candidate) {
  Record::Lists a = sides[0].record.lists(control), b = sides[1].record.lists(candidate);
  bool sparse = control.sparse() || candidate.sparse(), same_bytes = !sparse, strings = false;
  for (size_t i = 0; i < a.size; ++i) {
    same_bytes = same_bytes && a[i].type == b[i].type && a[i].layout == b[i].layout &&
                 a[i].data == b[i].data;
    strings |= a[i].type == Type::kBytes;
  }
  if ((!same_bytes || control.form) && compare_exactly(control, candidate)) return;
  if (same_bytes && !tolerance_->rescales) return;
  Measure measure;
  if (strings && !compare_strings(control, candidate, measure)) return;
  for (size_t i = 0; i < a.size; ++i) {
    if (a[i].type == Type::kBytes || a[i].type == Type::kNone) continue;
    if (sparse || a[i].type != b[i].type) {
      compare_spread(control, candidate, a[i], b[i], measure);
      continue;
    }
    with_numbers(a[i], scratch_[0], [&](auto before) {
      decltype(before) after{number_bytes(b[i], scratch_[1]).data(), before.size};
      measure_into(measure, before, after, *tolerance_);
    });
  }
  if (measure.exceeds(*tolerance_)) record_change(control, candidate, measure);
}

// False if the values have gone to Python instead.
bool Comparer::compare_strings(const Feature& control, const Feature& candidate, Measure& measure) {
  for (int side = 0; side < 2; ++side) {
    strings_[side].clear();
    for (const Values& values : sides[side].record.lists(side ? candidate : control)) {
      if (values.type != Type::kBytes) continue;
      each_string(values, [&](Bytes value) { strings_[side].push_back(value); });
    }
  }
  const auto &a = strings_[0], &b = strings_[1];
  bool decode = false;
  for (size_t i = 0; i < a.size(); ++i) {
    bool is_same = a[i] == b[i];
    if (is_same && !tolerance_->rescales) continue;
    decode |= tolerance_->encoded || (is_png_or_jpeg(a[i]) && is_png_or_jpeg(b[i]));
    if (is_same || measure.differing++) continue;
    measure.worst = i;
    measure.control = excerpt(a[i]);
    measure.candidate = excerpt(b[i]);
  }
  measure.elements = a.size();
  if (!decode) return true;
  if (!mark_differing(control.key)) return false;
  EncodedPair& pair = encoded.emplace_back(EncodedPair{control.key, place(0), place(1), {}, {}});
  for (size_t i = 0; i < a.size(); ++i) {
    pair.control.push_back({std::string(a[i])});
    pair.candidate.push_back({std::string(b[i])});
  }
  return false;
}

// Logical values: sparse against dense, and float32 against float64. Two sparse tensors are laid
// out over their keys alone, since their width need not fit in memory.
void Comparer::compare_spread(const Feature& control, const Feature& candidate, const Values& a,
                              const Values& b, Measure& measure) {
  std::vector<uint64_t> both;
  const std::vector<uint64_t>* keys = control.sparse() && candidate.sparse() ? &both : nullptr;
  if (keys) {
    const auto &x = control.tensor->keys, &y = candidate.tensor->keys;
    std::set_union(x.begin(), x.end(), y.begin(), y.end(), std::back_inserter(both));
  }
  Tolerance tolerance = *tolerance_;
  if (a.type == Type::kFloat32 || b.type == Type::kFloat32)
    tolerance.rtol = tolerance.rtol_of<float>(), tolerance.atol = tolerance.atol_of<float>();
  if (a.kind() == Kind::kFloat && b.kind() == Kind::kInt)  // It was rounded.
    tolerance.atol = tolerance.atol_of<double>() + 0.5;
  auto run = [&](auto zero) {
    using T = decltype(zero);
    std::vector<T> before = spread<T>(control, a, keys, scratch_[0]);
    std::vector<T> after = spread<T>(candidate, b, keys, scratch_[1]);
    measure_into(measure, array_of<T>(bytes_of(before.data(), before.size())),
                 array_of<T>(bytes_of(after.data(), after.size())), tolerance);
  };
  if (a.kind() == Kind::kInt && b.kind() == Kind::kInt) {
    run(int64_t());
  } else if (a.type == Type::kFloat32 && b.type == Type::kFloat32) {
    run(float());
  } else {
    run(double());
  }
  if (!keys) return;
  measure.elements = control.tensor->size;
  if (measure.differing) measure.worst = both[measure.worst];
}

void Comparer::record_change(const Feature& control, const Feature& candidate,
                             const Measure& measure) {
  auto describe = [&] {
    return Detail{
        "values",
        {measure.differing, measure.elements, measure.worst, measure.control, measure.candidate}};
  };
  report(Code::kValuesDiffer, control.key, describe);
  if (is_trial_) return;
  if (measure.is_spoiled) spoiled.insert(control.key);
  Change& change = changes[control.key & ~Key(1)];
  change.elements += measure.elements;
  change.differing += measure.differing;
  change.max_rel = std::max(change.max_rel, measure.max_rel);
  if (!change.worst || measure.max_abs > change.max_abs) change.worst = occurrence(describe());
  change.max_abs = std::max(change.max_abs, measure.max_abs);
  auto& pictures = change.pictures;
  if (pictures.size() == kPictures && measure.max_abs <= pictures.back().error) return;
  const Values &a = control.values, &b = candidate.values;
  if (measure.max_abs < 0 || a.count < kLeastPicture || a.type != b.type) return;
  if (control.sparse() || candidate.sparse()) return;
  auto is_milder = [&](const Change::Arrays& other) { return other.error < measure.max_abs; };
  pictures.insert(std::find_if(pictures.begin(), pictures.end(), is_milder),
                  {measure.max_abs,
                   occurrence(describe()),
                   a.type == Type::kInt32 ? "int64" : name_of(a.type),
                   {std::string(number_bytes(a, scratch_[0]))},
                   {std::string(number_bytes(b, scratch_[1]))}});
  if (pictures.size() > kPictures) pictures.pop_back();
}

}  // namespace recordgate
