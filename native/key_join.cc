#include "key_join.h"

namespace recordgate {
namespace {

bool same_key(const KeyRow& a, const KeyRow& b) { return a.key == b.key && a.field == b.field; }

constexpr auto precedes = [](const KeyRow& a, const KeyRow& b) {
  if (a.key != b.key) return a.key < b.key;
  return std::tie(a.field, a.split, a.location, a.position) <
         std::tie(b.field, b.split, b.location, b.position);
};

bool has_lower_key(const KeyRow& a, const KeyRow& b) {
  return a.key != b.key ? a.key < b.key : a.field < b.field;
}

void sort_rows(std::vector<KeyRow>& rows) { std::sort(rows.begin(), rows.end(), precedes); }

}  // namespace

void KeyCollector::visit(const Frame& frame, const Record& record) {
  if (identity_.identifies(record)) {
    rows.push_back({fingerprinter_.id(record, identity_.id), frame.index, 0, kId, 0});
  }
  if (content_) {
    Hash hash;
    hashes.resize(record.features.size());
    Hash* own = hashes.data();
    for (const Feature& feature : record.features) {
      *own = fingerprinter_.of(record, feature);
      const bool is_key = feature.key < left_out_.size() && left_out_[feature.key];
      if (!is_key && counts_as_content(feature)) hash += *own;
      ++own;
    }
    rows.push_back({hash, frame.index, 0, *content_, 0});
  }
  for (size_t i = 0; i < identity_.group.size(); ++i) {
    const Feature* feature = record.find(identity_.group[i]);
    if (!feature) continue;
    fingerprinter_.each_value(record, *feature, [&](size_t position, Hash hash) {
      rows.push_back({hash, frame.index, 0, uint16_t(i + 1),
                      uint16_t(std::min<size_t>(position, UINT16_MAX))});
    });
  }
}

void KeyCollector::leave_out(const std::vector<std::string>& keys) {
  for (Key key : Identity(names, keys, {}).id) {
    left_out_.resize(names.key_count());
    left_out_[key] = true;
  }
}

void compact(std::vector<KeyRow>& rows, std::map<uint16_t, Cases>& dropped,
             std::vector<uint64_t>* repeats) {
  sort_rows(rows);
  size_t kept = 0, run = 0;
  for (const KeyRow& row : rows) {
    run = kept && same_key(rows[kept - 1], row) && rows[kept - 1].split == row.split ? run + 1 : 0;
    const bool folds = is_content(row.field);
    if (run <= (must_be_unique(row.field) || folds ? kMostSamples : 0) ||
        (folds && rows[kept - 1].position + row.position >= UINT16_MAX)) {
      rows[kept++] = row;
      continue;
    }
    if (folds) rows[kept - 1].position += row.position + 1;
    if (must_be_unique(row.field)) {
      ++dropped[row.field].counts[row.split];
      if (repeats) repeats->push_back(row.location);
    }
  }
  rows.resize(kept);
}

void KeyJoin::add(Bytes piece) {
  repeats.clear();
  Array<KeyRow> added = array_of<KeyRow>(piece);
  for (size_t i = 0; i < added.size; ++i) rows_.push_back(added[i]);
  if (rows_.size() < compact_at_) return;
  compact(rows_, duplicates, keep_all_ ? &repeats : nullptr);
  compact_at_ = std::max(compact_at_, 2 * rows_.size());
}

const KeyRow& KeyJoin::original(Rows first, Rows last) const {
  auto rank = [&](const KeyRow& row) {
    auto found = ranks_.find(row.split);
    return found == ranks_.end() ? ranks_.size() : found->second;
  };
  // A key may have many rows in one split, so this goes from each split's first to the next's.
  Rows best = first;
  for (Rows row = first; row != last;) {
    if (rank(*row) < rank(*best)) best = row;
    row = std::partition_point(row, last, [&](const KeyRow& r) { return r.split == row->split; });
  }
  return *best;
}

void KeyJoin::add_leaked_records(Rows first, Rows last) {
  const KeyRow& kept = original(first, last);
  for (Rows row = first; row != last; ++row) {
    const bool has_twin = (row != first && row[-1].split == row->split) ||
                          (row + 1 != last && row[1].split == row->split);
    if (has_twin) twins[row->split] += 1 + row->position;
    if (row->split == kept.split) continue;
    leaks[row->field].add({row->location, kept.location, row->split, kept.split, 0});
    leaks[row->field].counts[row->split] += row->position;
    leaking.emplace(row->split, kept.split);
  }
}

void KeyJoin::finish(const std::vector<uint32_t>& by_size) {
  for (uint32_t split : by_size) ranks_.emplace(split, ranks_.size());
  repeats.clear();
  sort_rows(rows_);
  std::vector<const KeyRow*> firsts;  // The key's first row in each split.
  for (size_t i = 0; i < rows_.size(); ++i) {
    const KeyRow& row = rows_[i];
    if (firsts.empty() || firsts.back()->split != row.split) {
      firsts.push_back(&row);
    } else if (must_be_unique(row.field)) {
      duplicates[row.field].add({row.location, firsts.back()->location, row.split, row.split, 0});
      if (keep_all_) repeats.push_back(row.location);
    }
    if (i + 1 < rows_.size() && same_key(row, rows_[i + 1])) continue;
    if (is_content(row.field)) {
      const Rows first = rows_.cbegin() + (firsts[0] - rows_.data());
      if (firsts[0] != &row) add_leaked_records(first, rows_.cbegin() + ptrdiff_t(i + 1));
    } else if (firsts.size() > 1) {
      std::partial_sort(firsts.begin(), firsts.begin() + 2, firsts.end(),
                        [](auto* a, auto* b) { return a->location < b->location; });
      const KeyRow &first = *firsts[0], &second = *firsts[1];
      Case leak{second.location, first.location, second.split, first.split, second.position};
      leaks[row.field].add(leak);
      if (!logs_every_leak) log_.add(CaseLog::kInTwoSplits, row.field, leak);
    }
    firsts.clear();
  }
  log_.flush();
}

void KeyJoin::log_repeats(Bytes piece) {
  Array<KeyRow> rows = array_of<KeyRow>(piece);
  for (size_t i = 0; i < rows.size; ++i) {
    const KeyRow row = rows[i], least{row.key, 0, row.split, row.field, 0};
    if (is_content(row.field) || logs_every_leak) {
      auto [first, last] = std::equal_range(rows_.cbegin(), rows_.cend(), row, has_lower_key);
      const KeyRow& kept = first == last ? row : original(first, last);
      if (kept.split != row.split) {
        log_.add(CaseLog::kInTwoSplits, row.field,
                 {row.location, kept.location, row.split, kept.split, 0});
      }
    }
    if (!must_be_unique(row.field)) continue;
    auto first = std::lower_bound(rows_.begin(), rows_.end(), least, precedes);
    if (first == rows_.end() || first->location == row.location) continue;
    log_.add(CaseLog::kRepeat, row.field, {row.location, first->location, row.split, row.split, 0});
  }
  log_.flush();
}

}  // namespace recordgate
