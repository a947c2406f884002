// Walks the members of a tar as Python's `tarfile` reads them, and finds the damage that `tarfile`
// takes for the end. After a damaged header or an early end, it reads on from the next sound
// header.
#pragma once

#include <optional>

#include "wire.h"

namespace recordgate {

// The number, if these are only decimal digits.
std::optional<uint64_t> decimal(Bytes digits);

struct TarMember {
  enum Kind { kFile, kSparseFile, kLink, kOther };
  Kind kind = kOther;
  std::string name;
  uint64_t offset = 0, size = 0;  // Where its first header is, and the size of its data.
  // Its headers, data and padding, and where its data starts in them. It is empty unless the
  // member is a plain file within the limit.
  Bytes stored;
  size_t data_start = 0;
};

class TarWalker {
 public:
  virtual ~TarWalker() = default;

 protected:
  explicit TarWalker(uint64_t limit) : limit_(limit) {}

  // What is found is the same however the stream is cut into chunks.
  void walk(Bytes chunk);
  void walk_to_end();
  // Where the member or the block that is being read starts.
  uint64_t position() const { return unread_ ? member_.offset : offset_; }

  virtual void on_member(const TarMember& member) = 0;
  // `why` is a key of the table in formats/webdataset.py. The break covers `size` bytes.
  virtual void on_break(Bytes why, uint64_t offset, uint64_t size) = 0;

  const uint64_t limit_;

 private:
  // What extended headers say in place of a member's own.
  struct Overrides {
    std::optional<std::string> name;
    std::optional<uint64_t> size;
    bool is_sparse = false;
  };
  enum Verdict { kSound, kBad, kCut };

  static bool read_pax(Bytes records, Overrides& overrides);
  Verdict read_headers(Bytes data, uint64_t& used, uint64_t& data_size);
  size_t step(Bytes data, bool is_last);
  void add_to_gap(Bytes skipped);

  TarMember member_;
  Overrides global_;
  std::string carry_;  // The start of what is at `offset_`, until it has `needed_` bytes.
  uint64_t offset_ = 0, needed_ = 0;
  uint64_t unread_ = 0;          // What is left to skip of `member_`.
  std::optional<uint64_t> gap_;  // Where the blocks that are no headers began.
  bool is_gap_zeros_ = true;
};

}  // namespace recordgate
