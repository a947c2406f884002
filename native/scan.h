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

  Names& names;
};

class Scan {
 public:
  Scan() = default;
  // Starts from names that have their keys already, and that outlive the scan.
  explicit Scan(const Names& known) : names(known) {}
  Scan(const Scan&) = delete;

  void feed(const Batch& batch, const std::vector<Visitor*>& visitors) {
    for (const Visitor* visitor : visitors) {
      if (!visitor || &visitor->names != &names)
        throw std::invalid_argument("a visitor was made for another scan");
    }
    for (const Frame& frame : batch.frames) {
      if (ParseError error = record_.parse(*batch.parser, frame.payload)) {
        for (Visitor* visitor : visitors) visitor->visit_unparsable(frame, error);
      } else {
        for (Visitor* visitor : visitors) visitor->visit(frame, record_);
      }
    }
  }

  Names names;

 private:
  Record record_{names};
};

}  // namespace recordgate
