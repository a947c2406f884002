#include "pairing.h"

#include "clues.h"
#include "parsers.h"

namespace recordgate {
namespace {

// To need no more memory, the join stores each row's outcome in the row's `key`, which it no longer
// needs once equal keys lie together:
//   key.high  kUnpaired, kEqual, or kFetch plus the bucket in which the pair will be compared
//   key.low   the location of the pair's candidate, which names the pair; until the row is paired,
//             whether it repeats an id
// A paired row's `window` holds the pair's JoinFaults.
constexpr uint64_t kUnpaired = 0, kEqual = 1, kFetch = 2;

// A fetched piece holds a file's name and then records of that file. This header precedes each.
struct Item {
  enum Role : uint16_t { kFile, kControl, kCandidate };
  uint64_t pair, index, offset, size;
  Role role;
  uint16_t faults;
  uint32_t parser;
};

}  // namespace

PairCollector::PairCollector(Names& names, const std::vector<std::string>& id,
                             const std::vector<std::string>& group, bool by_id, bool logical,
                             Tolerances::Lookup tolerances, Ledger* ledger)
    : Visitor(names),
      identity_(names, id, group),
      tolerances_(names, std::move(tolerances)),
      fingerprinter_(logical, by_id, &tolerances_),
      by_id_(by_id),
      ledger_(ledger) {
  fingerprinter_.is_stored = ledger && ledger->takes_marks;
}

void PairCollector::visit_unparsable(const Frame& frame, const ParseError& error) {
  hits.next();
  add_unparsable(hits, error, frame, names);
  full = hits.full();
}

void PairCollector::visit(const Frame& frame, const Record& record) {
  hits.next();
  uint8_t lacking = 0;
  if (add_lacking(hits, identity_, frame, record)) {
    full = hits.full();
    if (ledger_) lacking = ledger_->next(identity_, record);
  }
  if (by_id_ && !identity_.identifies(record)) return;
  census.resize(names.key_count());
  sums.resize(names.key_count());
  auto wide = [](const Hash& hash) { return __uint128_t(hash.high) << 64 | hash.low; };
  Hash id = by_id_ ? fingerprinter_.id(record, identity_.id) : Hash();
  auto add_to_sum = [&, weight = wide(id) | 1](const Feature& feature, const Hash& hash) {
    sums[feature.key] += weight * wide(hash);
  };
  auto count_if_wanted = [&](const Feature& feature) {
    if (tolerances_[feature.key].ignore) return false;
    Record::Lists lists = record.lists(feature);
    ++census[feature.key][lists.size ? size_t(lists[0].kind()) : 0];
    return true;
  };
  Hash content = fingerprinter_.content(record, count_if_wanted, add_to_sum);
  for (size_t i = 0; non_finite && i < record.features.size(); ++i) {
    const Feature& feature = record.features[i];
    if (!tolerances_[feature.key].ignore)
      (*non_finite)[feature.key] += count_non_finite(record, feature);
  }
  rows.push_back({by_id_ ? id : content, content, frame.index, 0,
                  uint32_t(frame.offset >> 24) & 0xffffff, lacking});
}

PairJoin::PairJoin(PairRow* rows, size_t count, int index_bits, bool by_id, bool fetches_equal,
                   CaseLog::Sink sink, Ledger* ledger)
    : index_bits_(index_bits),
      by_id_(by_id),
      fetches_equal_(fetches_equal),
      log_(std::move(sink)),
      ledger_(ledger),
      next_(rows),
      end_(rows + count) {
  std::sort(next_, end_, [](const PairRow& a, const PairRow& b) { return a.key < b.key; });
  for (PairRow *begin = next_, *end = next_; begin != end_; begin = end) {
    while (end != end_ && end->key == begin->key) ++end;
    join_key(begin, end);
  }
  log_.flush();
  end_ = std::remove_if(next_, end_, [](const PairRow& row) { return row.key.high < kFetch; });
  std::sort(next_, end_,
            [](const PairRow& a, const PairRow& b) { return a.location < b.location; });
}

void PairJoin::join_key(PairRow* begin, PairRow* end) {
  key_ = begin->key;
  for (PairRow* row = begin; row != end; ++row) row->key = {false, kUnpaired};
  if (end - begin == 2 && side(begin[0]) != side(begin[1])) {
    return pair(begin[side(begin[0])], begin[side(begin[1])]);
  }
  is_one_to_one = false;
  const bool is_alone = end - begin == 1;
  if (by_id_) {
    std::sort(begin, end, [&](const PairRow& a, const PairRow& b) {
      return std::tuple(side(a), a.split, a.location) < std::tuple(side(b), b.split, b.location);
    });
    for (PairRow *first = begin, *row = begin + 1; row != end; ++row) {
      if (side(*row) != side(*first) || row->split != first->split) {
        first = row;
      } else {
        Case repeat{row->location, first->location, row->split, row->split, 0};
        duplicates[side(*row)].add(repeat);
        log_.add(CaseLog::kRepeat, uint16_t(side(*row)), repeat);
        row->key.low = true;
        if (ledger_) ledger_->mark(kDuplicateId, mark_of(key_, {uint64_t(side(*row))}), row->split);
      }
    }
  }
  // Within a split before across splits, and equal records before the rest.
  for (bool by_split : {true, false}) {
    for (bool by_content : {true, false}) end = pair_off(begin, end, by_split, by_content);
  }
  for (; begin != end; ++begin) {
    Case alone{begin->location, begin->location, begin->split, begin->split, 0};
    unpaired[side(*begin)].add(alone);
    log_.add(CaseLog::kUnpaired, uint16_t(side(*begin)), alone);
    if (ledger_) enter_unpaired(*begin, is_alone);
  }
}

// A dropped record has no new values. Its old ones only tell it from others with its id.
void PairJoin::enter_unpaired(const PairRow& row, bool is_alone) {
  Ledger::Fault fault{name_of(side(row) ? Code::kOnlyInCandidate : Code::kOnlyInControl)};
  ledger_->next(row.split, row.lacking);
  ledger_->count(fault);
  if (row.key.low) ledger_->count(kDuplicateId);
  bool has_values = side(row) || (by_id_ && !is_alone);
  ledger_->mark(fault, mark_of(key_, has_values ? row.content : Hash()), row.split);
}

// Pairs rows that are alike, in order of location; or for a digest, which must not depend on that,
// of content. Moves the rest to the front, and returns their end.
PairRow* PairJoin::pair_off(PairRow* begin, PairRow* end, bool by_split, bool by_content) {
  auto likeness = [&](const PairRow& row) {
    return std::pair(by_split ? row.split : 0, by_content ? row.content : Hash());
  };
  auto order = [&, takes_marks = ledger_ && ledger_->takes_marks](const PairRow& row) {
    return std::tuple(likeness(row), side(row), takes_marks ? row.content : Hash(), row.location);
  };
  std::sort(begin, end, [&](const PairRow& a, const PairRow& b) { return order(a) < order(b); });
  for (PairRow *run = begin, *stop = begin; run != end; run = stop) {
    while (stop != end && likeness(*stop) == likeness(*run)) ++stop;
    PairRow* middle = std::find_if(run, stop, [&](const PairRow& row) { return side(row); });
    for (ptrdiff_t i = 0; i < std::min(middle - run, stop - middle); ++i) pair(run[i], middle[i]);
  }
  return std::partition(begin, end, [](const PairRow& row) { return row.key.high == kUnpaired; });
}

void PairJoin::pair(PairRow& control, PairRow& candidate) {
  ++pairs[candidate.split];
  uint8_t faults = control.key.low || candidate.key.low ? kIsRepeat : 0;
  if (control.split != candidate.split && control.split != kNoSplit &&
      candidate.split != kNoSplit) {
    Case move{candidate.location, control.location, candidate.split, control.split, 0};
    moved.add(move);
    log_.add(CaseLog::kInTwoSplits, 0, move);
    faults |= kIsMoved;
  }
  if (ledger_ && faults) {
    ledger_->next(candidate.split, control.lacking | candidate.lacking);
    if (faults & kIsRepeat) ledger_->count(kDuplicateId);
    if (faults & kIsMoved) {
      ledger_->count(kSplitChanged);
      ledger_->mark(kSplitChanged, mark_of(key_), candidate.split);
    }
  }
  // A bucket's candidates come from one window of one shard, which bounds its size.
  uint64_t bucket = (candidate.location >> index_bits_ << index_bits_) + candidate.window;
  bool is_equal = control.content == candidate.content && !fetches_equal_;
  control.key = candidate.key = {candidate.location, is_equal ? kEqual : kFetch + bucket};
  control.window = candidate.window = faults;
}

Pieces PairJoin::take_requests() {
  Pieces pieces;
  for (size_t taken = 0; next_ != end_ && taken < (1 << 18); ++next_, ++taken) {
    uint64_t shard = next_->location >> index_bits_;
    if (pieces.empty() || pieces.back().first != shard) pieces.push_back({shard, {}});
    Request request{next_->location, next_->key.low, next_->key.high - kFetch, next_->window};
    pieces.back().second.data += bytes_of(&request);
  }
  return pieces;
}

Fetcher::Fetcher(Request* requests, size_t count, uint64_t first_location, std::string file)
    : next_(requests),
      end_(requests + count),
      first_location_(first_location),
      file_(std::move(file)) {
  std::sort(next_, end_,
            [](const Request& a, const Request& b) { return a.location < b.location; });
}

void Fetcher::add(const Batch& batch) {
  bool trims =
      trimmer_ && (batch.parser->parse == parse_example || batch.parser->parse == parse_row);
  for (const Frame& frame : batch.frames) {
    if (done() || next_->location != first_location_ + frame.index) continue;
    std::string& piece = pieces_[next_->bucket];
    size_t before = piece.size();
    if (piece.empty()) {
      Item name{0, 0, 0, file_.size(), Item::kFile, 0, 0};
      piece.append(bytes_of(&name)).append(file_);
    }
    Bytes payload = trims ? trimmer_->trim(batch.payload(frame)) : batch.payload(frame);
    Item item{next_->pair,
              frame.index,
              frame.offset,
              payload.size(),
              next_->pair == next_->location ? Item::kCandidate : Item::kControl,
              uint16_t(next_->faults),
              number_of(*batch.parser)};
    piece.append(bytes_of(&item)).append(payload);
    held += piece.size() - before;
    ++next_;
  }
}

Pieces Fetcher::take() {
  Pieces pieces;
  for (auto& [bucket, piece] : pieces_) pieces.push_back({bucket, {std::move(piece)}});
  pieces_.clear();
  held = 0;
  return pieces;
}

std::vector<Fetched> unpack(Bytes pieces) {
  std::vector<Fetched> records;
  Bytes header, body, file;
  for (Reader reader(pieces); !reader.done();) {
    if (!reader.take(sizeof(Item), header)) throw std::runtime_error("a shuffled piece is cut");
    Item item = load<Item>(header.data());
    if (!reader.take(item.size, body)) throw std::runtime_error("a shuffled piece is cut");
    if (item.role == Item::kFile) {
      file = body;
    } else {
      records.push_back({item.pair,
                         item.role == Item::kCandidate,
                         item.faults,
                         &parser_numbered(item.parser),
                         {body, item.index, item.offset},
                         file});
    }
  }
  std::sort(records.begin(), records.end(), [](const Fetched& a, const Fetched& b) {
    return std::tie(a.pair, a.candidate) < std::tie(b.pair, b.candidate);
  });
  for (size_t i = 0; i < records.size(); i += 2) {
    if (i + 1 == records.size() || records[i].pair != records[i + 1].pair) {
      throw std::runtime_error("a shuffled record lost its partner");
    }
  }
  return records;
}

}  // namespace recordgate
