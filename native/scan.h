// One pass over a shard: each record is parsed once, and shown to any number of visitors.
#pragma once

#include "framing.h"

namespace recordgate {

// It knows features by their keys in `names`, which are those of the scan that feeds it.
class Visitor {
 public:
  explicit Visitor(Names& names) : names(names) {}
  Visitor(const Visitor&) = delete;
  virtual ~Visitor() = default;

  // The record is valid until the call returns.
  virtual void visit(const Frame& frame, const Record& record) = 0;
  virtual void visit_unparsable(const Frame&, const ParseError&) {}
  // Whether it must see, row by row, a column that has one plain value in every row of a batch.
  virtual bool needs(const Feature&) { return true; }
  // Every record of the next batch has these features, but is shown without them.
  virtual void leave_unseen(const std::vector<Key>&) {}

  Names& names;
  bool full = false;  // It holds much, and should be emptied before it sees more.
};

class Scan {
 public:
  Scan() = default;
  // Starts from names that have their keys already, and that outlive the scan.
  explicit Scan(const Names& known) : names(known) {}
  Scan(const Scan&) = delete;

  void feed(const Batch& batch, const std::vector<Visitor*>& visitors) {
    for (size_t at = 0; (at = feed_until_full(batch, visitors, at)) < batch.frames.size();)
      continue;
  }

  // Feeds the records from position `at`, until a visitor is full. Returns the next position.
  size_t feed_until_full(const Batch& batch, const std::vector<Visitor*>& visitors, size_t at) {
    for (const Visitor* visitor : visitors) {
      if (!visitor || &visitor->names != &names)
        throw std::invalid_argument("a visitor was made for another scan");
    }
    if (at == 0 || &batch != batch_ || visitors != visitors_) start(batch, visitors);
    for (bool full = false; at < batch.frames.size() && !full; ++at) {
      const Frame& frame = batch.frames[at];
      if (ParseError error = batch.read(frame, record)) {
        for (Visitor* visitor : visitors) visitor->visit_unparsable(frame, error);
      } else {
        for (Visitor* visitor : visitors) visitor->visit(frame, record);
      }
      for (const Visitor* visitor : visitors) full |= visitor->full;
    }
    return at;
  }

  Names names;
  Record record{names};

 private:
  void start(const Batch& batch, const std::vector<Visitor*>& visitors) {
    batch_ = &batch, visitors_ = visitors;
    auto is_needed = [&](const Feature& column) {
      return std::any_of(visitors.begin(), visitors.end(),
                         [&](Visitor* visitor) { return visitor->needs(column); });
    };
    std::vector<Key> unseen;
    if (batch.table) unseen = batch.table->leave_out(record, is_needed);
    for (Visitor* visitor : visitors) visitor->leave_unseen(unseen);
  }

  const Batch* batch_ = nullptr;
  std::vector<Visitor*> visitors_;
};

}  // namespace recordgate
