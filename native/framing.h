// Cuts a stream of bytes into records, and reads on after damage.
//
// TFRecord:  u64 length | u32 masked CRC32C of the length | payload | u32 masked CRC32C of it
// RecordIO:  u32 0xCED7230A | u32 flag << 29 | length | payload | padding to a multiple of 4
#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "record.h"

namespace recordgate {

struct Frame {
  Bytes payload;
  uint64_t index;   // Counts frames from 0, damaged ones too.
  uint64_t offset;  // In the uncompressed stream.
};

// `why` is a key of the table in report/wording.py.
struct Damage {
  const char* why;
  uint64_t index, offset;
  uint64_t declared;  // The payload's length, if the header is good.
  uint64_t extent;    // How many bytes are lost.
};

// The records of one chunk. They point into that chunk, or into `owned`.
struct Batch {
  explicit Batch(const Parser& parser) : parser(&parser) {}
  Batch(Batch&&) = default;

  // Keeps only what has an index in [first, stop).
  void restrict(uint64_t first, uint64_t stop);

  ParseError read(const Frame& frame, Record& record) const {
    if (!is_in_table(frame)) return record.parse(*parser, frame.payload);
    record.fill(*table, frame.index);
    return {};
  }
  // What `parser` reads as the record. It is valid until the next call.
  Bytes payload(const Frame& frame) const {
    return is_in_table(frame) ? table->payload(frame.index) : frame.payload;
  }
  bool is_in_table(const Frame& frame) const { return table && frame.payload.empty(); }

  const Parser* parser;
  std::unique_ptr<Table> table;  // If there is one, it has the records whose frames are empty.
  std::vector<Frame> frames;
  std::vector<Damage> damage;
  std::list<std::string> owned;
  size_t cursor = 0;  // The first frame that pairing by position has not used.
};

struct Start {
  uint64_t offset = 0, index = 0;
  bool search = false;  // The stream starts at an arbitrary byte, not at a frame.
};

class Framer {
 public:
  virtual ~Framer() = default;

  // The result is the same however the stream is cut into chunks.
  Batch feed(Bytes chunk);
  Batch finish();

  uint64_t frames_seen() const { return index_; }

 protected:
  Framer(const Parser& parser, uint64_t limit, Start start)
      : parser_(parser),
        limit_(std::min(limit, uint64_t(1) << 40)),
        offset_(start.offset),
        index_(start.index),
        searching_(start.search) {}

  // Handles what starts `data`, which is at `offset_`, and returns how many bytes that used. To
  // wait for more it returns 0 and sets `need_`, unless `last`.
  virtual size_t step(Bytes data, bool last, Batch& batch) = 0;
  // Where the first header in `data` that starts before `stop` is, or npos.
  virtual size_t find_header(Bytes data, size_t stop) const = 0;
  virtual size_t header_size() const = 0;
  virtual void at_end(Batch&) {}

  // Starts looking for the next header. If `size` is given, the search ends with that frame.
  size_t damaged(const char* why, uint64_t declared = 0, uint64_t size = 0);

  const Parser& parser_;
  uint64_t limit_, offset_, index_, need_ = 0;

 private:
  size_t scan(Bytes data, bool last, Batch& batch);
  size_t search(Bytes data, bool last, Batch& batch);

  bool searching_;
  std::optional<Damage> open_;
  uint64_t search_end_ = UINT64_MAX, searched_ = 0;
  std::string carry_;
};

// One way to lay payloads out in a stream. framing.cc lists them.
struct Framing {
  const char* name;
  bool (*is_header)(Bytes data);
  void (*append)(Bytes payload, std::string& out);
  std::unique_ptr<Framer> (*start)(const Parser& parser, uint64_t limit, Start start);
};

const Framing& framing_named(Bytes name);
// The framing whose valid header starts `head`, or null.
const Framing* sniff(Bytes head);

}  // namespace recordgate
