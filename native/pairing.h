// Pairs the records of two datasets by fingerprint, and fetches only the pairs that differ.
//
// Shards of the control have even numbers, and shards of the candidate odd ones.
#pragma once

#include <array>

#include "fingerprint.h"
#include "ledger.h"
#include "rows.h"
#include "scan.h"
#include "tolerance.h"
#include "trimmer.h"

namespace recordgate {

struct PairRow {
  Hash key;  // The id, or the content again.
  Hash content;
  uint64_t location;
  uint32_t split;
  uint32_t window : 24;  // Which 16 MiB of its shard the record starts in.
  uint32_t lacking : 8;  // For the ledger.
};
static_assert(sizeof(PairRow) == 48);

// Makes a row for each record, and reports those that are unreadable or lack an id.
class PairCollector : public Visitor {
 public:
  PairCollector(Names& names, const std::vector<std::string>& id,
                const std::vector<std::string>& group, bool by_id, bool logical,
                Tolerances::Lookup tolerances, Ledger* ledger = nullptr);

  void visit(const Frame& frame, const Record& record) override;
  void visit_unparsable(const Frame& frame, const ParseError& error) override;

  Hits hits;
  std::vector<PairRow> rows;
  std::vector<std::array<uint64_t, 4>> census;  // By key: how many records hold each Kind.
  // By key: the sum of the feature's hash times that of the id. See diffing/narrowing.py.
  std::vector<__uint128_t> sums;
  // By key, if it is set: how many values are NaN or infinite.
  std::optional<std::map<Key, uint64_t>> non_finite;

 private:
  Identity identity_;
  Tolerances tolerances_;
  Fingerprinter fingerprinter_;
  bool by_id_;
  Ledger* ledger_;
};

// What the join found in a pair, as bits.
enum JoinFaults : uint16_t { kIsMoved = 1, kIsRepeat = 2 };

// A record to read again, for the pair that is named by its candidate's location.
struct Request {
  uint64_t location, pair, bucket, faults;
};

// Works in place in the caller's buffer of rows, which may be a mapped file.
class PairJoin {
 public:
  static constexpr uint32_t kNoSplit = 0;

  // A location's low `index_bits` are the record's index. With `fetches_equal`, pairs with one
  // fingerprint are compared too.
  PairJoin(PairRow* rows, size_t count, int index_bits, bool by_id, bool fetches_equal,
           CaseLog::Sink sink, Ledger* ledger = nullptr);

  // The next requests by shard number. Empty when there are no more.
  Pieces take_requests();

  Cases duplicates[2], unpaired[2], moved;
  SplitCounts pairs;          // By the candidate's split.
  bool is_one_to_one = true;  // Each key is once on each side.

 private:
  int side(const PairRow& row) const { return row.location >> index_bits_ & 1; }
  void join_key(PairRow* begin, PairRow* end);
  PairRow* pair_off(PairRow* begin, PairRow* end, bool by_split, bool by_content);
  void pair(PairRow& control, PairRow& candidate);
  void enter_unpaired(const PairRow& row, bool is_alone);

  int index_bits_;
  bool by_id_, fetches_equal_;
  CaseLog log_;
  Ledger* ledger_;
  Hash key_;  // Of the rows being joined.
  PairRow *next_, *end_;
};

// Copies the requested records of one shard into pieces, by the bucket of their pair.
class Fetcher {
 public:
  Fetcher(Request* requests, size_t count, uint64_t first_location, std::string file);

  // From now on, it may leave other features out of a record.
  void keep_only(const std::vector<std::string>& names) {
    trimmer_ = std::make_unique<Trimmer>(names);
  }
  void add(const Batch& batch);
  Pieces take();
  bool done() const { return next_ == end_; }

  size_t held = 0;

 private:
  Request *next_, *end_;
  uint64_t first_location_;
  std::string file_;
  std::map<uint64_t, std::string> pieces_;
  std::unique_ptr<Trimmer> trimmer_;
};

struct Fetched {
  uint64_t pair;
  bool candidate;
  uint16_t faults;
  const Parser* parser;
  Frame frame;
  Bytes file;
};

// The records in concatenated pieces: each control, then its candidate, by the candidate's place.
std::vector<Fetched> unpack(Bytes pieces);

}  // namespace recordgate
