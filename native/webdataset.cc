#include "webdataset.h"

#include "parsers.h"

namespace recordgate {
namespace {

constexpr Bytes kKey = "__key__";

bool ends_with(Bytes text, Bytes end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

// As the webdataset package has it: the key ends at the first dot of the file's own name. A file
// with no key, or one under a name such as `__meta__`, gives npos.
size_t end_of_key(Bytes path) {
  const Bytes top = path.substr(0, path.find('/'));
  if (top.size() >= 4 && top.substr(0, 2) == "__" && ends_with(top, "__")) return Bytes::npos;
  const size_t own = path.rfind('/') + 1, dot = path.find('.', own);
  if (dot != own) return dot;
  if (own == 0) return Bytes::npos;
  const Bytes folder = path.substr(0, own - 1);  // It is the key of a hidden file.
  return folder.find('.', folder.rfind('/') + 1) == Bytes::npos ? dot : Bytes::npos;
}

// An integer of up to 18 digits, with any spaces around it.
std::optional<int64_t> class_in(Bytes text) {
  constexpr Bytes kSpaces = " \t\n\v\f\r";
  text = text.substr(0, text.find_last_not_of(kSpaces) + 1);
  if (text.empty()) return {};
  text.remove_prefix(text.find_first_not_of(kSpaces));
  const bool is_negative = text[0] == '-';
  text.remove_prefix(is_negative || text[0] == '+');
  const std::optional<uint64_t> value = decimal(text);
  if (!value || text.size() > 18) return {};
  return is_negative ? -int64_t(*value) : int64_t(*value);
}

}  // namespace

SampleReader::SampleReader(uint64_t limit, uint64_t first, uint64_t stop, bool as_stored,
                           Wording wording)
    : TarWalker(limit),
      first_(first),
      stop_(stop),
      as_stored_(as_stored),
      wording_(std::move(wording)) {}

void SampleReader::start_batch(size_t expected) {
  rows_.emplace(UINT64_MAX, as_stored_ ? 0 : expected);
  copies_.emplace(parser_named("row"));
}

Batch SampleReader::feed(Bytes chunk) {
  start_batch(chunk.size());
  walk(chunk);
  return take();
}

Batch SampleReader::finish() {
  start_batch(0);
  walk_to_end();
  end_sample();
  return take();
}

Batch SampleReader::take() { return as_stored_ ? std::move(*copies_) : rows_->finish(); }

void SampleReader::add_problem(Bytes why, uint64_t index, uint64_t offset, uint64_t figure) {
  problems.push_back({std::string(why), index, offset, figure, excerpt(key_)});
}

void SampleReader::on_break(Bytes why, uint64_t offset, uint64_t size) {
  const bool is_between_archives = why == "joined";
  is_whole_ &= is_between_archives;
  end_sample();
  is_whole_ = is_between_archives;
  const uint64_t index = count++;
  if (index >= first_ && index < stop_) add_problem(why, index, offset, size);
}

void SampleReader::on_member(const TarMember& member) {
  const size_t dot = end_of_key(member.name);
  if (dot == Bytes::npos || member.kind == TarMember::kOther) return;
  const Bytes key = Bytes(member.name).substr(0, dot);
  if (is_open_ && key != key_) end_sample(), is_whole_ = true;
  if (!std::exchange(is_open_, true)) {
    key_ = key, start_ = member.offset, size_ = 0;
    files_.clear(), stored_.clear();
  }
  if (size_ > limit_ || (size_ += member.size) > limit_) return;
  std::string feature = member.name.substr(dot + 1);
  if (std::any_of(feature.begin(), feature.end(), [](char c) { return c & 0x80; }))
    feature = wording_.feature({feature});
  for (char& letter : feature) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  const bool is_plain = member.kind == TarMember::kFile;
  const size_t start = stored_.size() + (is_plain ? member.data_start : 0);
  files_.push_back({member.name, feature, start, is_plain ? member.size : 0, member.kind});
  stored_ += member.stored;
}

void SampleReader::end_sample() {
  if (!std::exchange(is_open_, false) || !is_whole_) return;
  const uint64_t index = count++;
  if (index < first_ || index >= stop_) return;
  if (size_ > limit_) return add_problem("too-large", index, start_, limit_);
  if (as_stored_)
    return copies_->frames.push_back({copies_->owned.emplace_back(stored_), index, start_});
  rows_->start(index, start_);
  const std::string refusal = add_features();
  rows_->end(refusal);
  uint64_t features = 0;
  for (Bytes name : features_) features += refusal.empty() ? hash128(name).low : 0;
  note_key(index, features | 1);
}

// Returns why the sample is no record, if it is none.
std::string SampleReader::add_features() {
  features_ = {kKey};
  rows_->add(kKey, Type::kBytes, key_);
  for (const File& file : files_) {
    const Bytes data = Bytes(stored_).substr(file.start, file.size);
    auto refuse = [&](const char* why) {
      return wording_.refusal(why, {file.name}, excerpt(data));
    };
    if (!features_.insert(file.feature).second) return refuse("second-file");
    if (file.kind == TarMember::kSparseFile) return refuse("sparse");
    if (file.kind == TarMember::kLink) return refuse("link");
    if (file.feature != "cls" && !ends_with(file.feature, ".cls")) {
      rows_->add(file.feature, Type::kBytes, data);
    } else if (const auto number = class_in(data)) {
      rows_->add(file.feature, {Type::kInt64, Values::kArray, 1, bytes_of(&*number)}, nullptr);
    } else {
      return refuse("no-class");
    }
  }
  return "";
}

// If two samples with one key have other features, the first is only a part of the sample too.
void SampleReader::note_key(uint64_t index, uint64_t features) {
  auto [entry, is_new] = seen_.try_emplace(hash128(key_).low, Seen{index, start_, features});
  if (is_new) return;
  Seen& first = entry->second;
  add_problem("key-again", index, start_, first.index);
  if (first.features && first.features != features)
    add_problem("first-part", first.index, first.offset, index);
  first.features = 0;
}

}  // namespace recordgate
