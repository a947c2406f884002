#include "value_summaries.h"

#include "record.h"

namespace recordgate {

inline Sums::Bin& Sums::bin(int exponent) {
  if (size_t(exponent - first_exponent) < bins.size())
    return bins[size_t(exponent - first_exponent)];
  if (bins.empty()) first_exponent = exponent;
  if (exponent < first_exponent) {
    bins.insert(bins.begin(), size_t(first_exponent - exponent), Bin());
    first_exponent = exponent;
  }
  bins.resize(std::max(bins.size(), size_t(exponent - first_exponent + 1)));
  return bins[size_t(exponent - first_exponent)];
}

void Sums::add(uint64_t bits, uint64_t count, bool is_float) {
  using Wide = unsigned __int128;
  const uint64_t negative = uint64_t(int64_t(bits) >> 63);  // All ones, or none.
  uint64_t magnitude = (bits ^ negative) - negative;
  int exponent = 0;
  if (is_float) {
    int stored = int(bits >> 52 & 0x7ff);
    magnitude = (bits & ((uint64_t(1) << 52) - 1)) | uint64_t(stored != 0) << 52;
    exponent = std::max(stored, 1) - 1075;
  }
  Bin& to = bin(exponent);
  const Wide square = Wide(magnitude) * magnitude;
  to.sum += __int128(int64_t((magnitude ^ negative) - negative)) * int64_t(count);
  to.squares_low += Wide(uint64_t(square)) * count;
  to.squares_high += Wide(uint64_t(square >> 64)) * count;
}

void Sums::merge(const Sums& other) {
  int exponent = other.first_exponent;
  for (const Bin& theirs : other.bins) {
    Bin& ours = bin(exponent++);
    ours.sum += theirs.sum;
    ours.squares_low += theirs.squares_low;
    ours.squares_high += theirs.squares_high;
  }
}

void NumberSummary::Many::add(uint64_t bits, uint64_t count, bool is_float) {
  sketch.add(scramble(bits), count, [&] { return bits; });
  add_to_bucket(add_to_figures(bits, count, is_float) >> shift, count);
}

// As `add` for each, and empties `all`.
void NumberSummary::Many::add_each(std::vector<uint64_t>& all, bool is_float) {
  std::vector<uint64_t> hashes(all.size());
  std::transform(all.begin(), all.end(), hashes.begin(), scramble);
  sketch.add_each(hashes, unscramble);
  buckets.warm();
  for (uint64_t& bits : all) bits = add_to_figures(bits, 1, is_float);
  if (!shift && all.size() > most_buckets) coarsen_for(all);
  for_those(
      all, [&](uint64_t key) { return !buckets.increment_if_near(key >> shift); },
      [&](uint64_t key) { add_to_bucket(key >> shift, 1); });
  all.clear();
}

// Goes at once to the shift that these keys alone need, and not a bit at a time.
void NumberSummary::Many::coarsen_for(std::vector<uint64_t> keys) {
  std::sort(keys.begin(), keys.end());
  std::vector<uint64_t> gaps;
  for (size_t i = 1; i < keys.size(); ++i) gaps.push_back(keys[i - 1] ^ keys[i]);
  const auto widest_closed = gaps.begin() + ptrdiff_t(most_buckets - 2);
  std::nth_element(gaps.begin(), widest_closed, gaps.end(), std::greater<>());
  if (*widest_closed) coarsen(64 - __builtin_clzll(*widest_closed));
}

// Returns the key of its bucket, before `shift`.
inline uint64_t NumberSummary::Many::add_to_figures(uint64_t bits, uint64_t count, bool is_float) {
  sums.add(bits, count, is_float);
  const uint64_t rank = in_order(bits, is_float);
  least = std::min(least, rank), greatest = std::max(greatest, rank);
  // As a double, an integer's buckets widen with its size, which suits a heavy tail.
  const double widened = double(int64_t(bits));
  return is_float ? rank : in_order(load<uint64_t>(bytes_of(&widened).data()), true);
}

inline void NumberSummary::Many::add_to_bucket(uint64_t bucket, uint64_t count) {
  if (!buckets.add(bucket, count)) return;
  while (buckets.size() >= most_buckets) coarsen(shift + 1);
}

void NumberSummary::Many::coarsen(int to) {
  if (to <= shift) return;
  const Counts fine = buckets;
  buckets.clear();
  fine.each([&](uint64_t bucket, uint64_t count) { buckets.add(bucket >> (to - shift), count); });
  shift = to;
}

void NumberSummary::flush() {
  if (!many) many = std::make_unique<Many>(room());
  many->add_each(waiting_, is_float);
  uint64_t total = 0;
  few.each(
      [&](uint64_t bits, uint64_t count) { many->add(bits, count, is_float), total += count; });
  bypass_ = total < 2 * few.size() ? 16 * room().batch : 0;
  few.clear();
}

void NumberSummary::merge(const NumberSummary& other) {
  zeros += other.zeros;
  if (other.many) {
    flush();
    const Many& theirs = *other.many;
    many->sketch.merge(theirs.sketch);
    many->sums.merge(theirs.sums);
    many->least = std::min(many->least, theirs.least);
    many->greatest = std::max(many->greatest, theirs.greatest);
    many->coarsen(theirs.shift);
    theirs.buckets.each([&](uint64_t bucket, uint64_t count) {
      many->add_to_bucket(bucket >> (many->shift - theirs.shift), count);
    });
  }
  other.few.each([&](uint64_t bits, uint64_t count) { add(bits, count); });
  for (uint64_t bits : other.waiting_) add(bits);
}

void StringSummary::add_new(uint64_t hash, Bytes value) {
  const bool is_text = is_utf8(value);
  const bool is_kept = is_text && value.size() <= Text::kMostBytes;
  keep({hash, value.size(), is_text, std::string(is_kept ? value : Bytes())});
}

void StringSummary::add_repeats(const std::vector<uint64_t>& hashes, Counts& scratch) {
  scratch.clear_for(hashes.size());
  for (uint64_t hash : hashes) scratch.add(hash, 1);
  if (scratch.size() == hashes.size()) return;
  most_repeats.resize(kRepeatCells, 1);
  scratch.each([&](uint64_t hash, uint64_t count) {
    uint32_t& most = most_repeats[hash % kRepeatCells];
    most = std::max(most, uint32_t(count));
    if (count > 1) repeated.add(hash, count - 1);
    if (count > 1 && !many) repeats.add(hash, count - 1);
  });
}

void StringSummary::keep(Text text) {
  texts.push_back(std::move(text));
  if (few.size() > room().exact - bool(many)) flush();
}

void StringSummary::offer_example(const Text& text) {
  const size_t most = room().examples;
  if (!most || (examples.size() == most && text.hash >= examples.rbegin()->first)) return;
  examples.emplace(text.hash, text);
  if (examples.size() > most) examples.erase(std::prev(examples.end()));
}

void StringSummary::flush() {
  if (!many) many = std::make_unique<Sketch<Text>>(room());
  for (const Text& text : texts) {
    const uint64_t count = few[text.hash];
    many->add(text.hash, count, [&] { return text; });
    offer_example(text);
    sample.add(text.hash, count);
    sizes.add_integer(text.size, count);
    not_utf8 += text.is_utf8 ? 0 : count;
  }
  few.clear();
  texts.clear();
}

void StringSummary::merge(const StringSummary& other) {
  if (other.many) {
    flush();
    many->merge(*other.many);
    for (const auto& [hash, text] : other.examples) offer_example(text);
    sample.merge(other.sample);
    sizes.merge(other.sizes);
    not_utf8 += other.not_utf8;
  }
  for (const Text& text : other.texts) {
    if (few.add(text.hash, other.few[text.hash])) keep(text);
  }
  repeated.merge(other.repeated);
  if (!other.most_repeats.empty()) most_repeats.resize(kRepeatCells, 1);
  for (size_t i = 0; i < other.most_repeats.size(); ++i)
    most_repeats[i] = std::max(most_repeats[i], other.most_repeats[i]);
  if (!many) other.repeats.each([&](uint64_t hash, uint64_t count) { repeats.add(hash, count); });
}

}  // namespace recordgate
