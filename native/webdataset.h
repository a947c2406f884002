// Makes a record of each WebDataset sample: the neighbouring files of a tar that share a key.
#pragma once

#include <functional>
#include <unordered_set>

#include "hits.h"
#include "row_writer.h"
#include "tar.h"

namespace recordgate {

class SampleReader : public TarWalker {
 public:
  // `why` is a key of the table in formats/webdataset.py. `figure` is a number of bytes, or the
  // index of another sample with this `key`.
  struct Problem {
    std::string why;
    uint64_t index, offset, figure;
    Blob key;
  };
  struct Wording {
    std::function<std::string(Blob ending)> feature;  // For an ending that is not ASCII.
    std::function<std::string(const char* why, Blob file, Blob data)> refusal;
  };

  // Samples and breaks share one count, and only those from `first` up to `stop` are given. With
  // `as_stored`, a payload is the sample's own part of the tar.
  SampleReader(uint64_t limit, uint64_t first, uint64_t stop, bool as_stored, Wording wording);

  Batch feed(Bytes chunk);
  Batch finish();
  // The stream cannot be read on.
  void abandon() { on_break("stream", position(), 0); }

  uint64_t count = 0;
  std::vector<Problem> problems;

 private:
  struct File {
    std::string name, feature;
    size_t start, size;  // Of its data, in `stored_`.
    TarMember::Kind kind;
  };
  struct Seen {
    uint64_t index, offset;
    uint64_t features;  // A hash of their names. 0 once it has been reported.
  };

  void on_member(const TarMember& member) override;
  void on_break(Bytes why, uint64_t offset, uint64_t size) override;
  void end_sample();
  std::string add_features();
  void note_key(uint64_t index, uint64_t features);
  void add_problem(Bytes why, uint64_t index, uint64_t offset, uint64_t figure);
  void start_batch(size_t expected);
  Batch take();

  const uint64_t first_, stop_;
  const bool as_stored_;
  const Wording wording_;
  std::optional<RowWriter> rows_;
  std::optional<Batch> copies_;
  std::unordered_map<uint64_t, Seen> seen_;  // By the hash of a key.
  // The sample being read.
  std::string key_, stored_;
  std::vector<File> files_;
  std::unordered_set<Bytes> features_;
  uint64_t start_ = 0, size_ = 0;
  bool is_open_ = false;
  bool is_whole_ = true;  // A sample beside a break may have lost files to it, so is left out.
};

}  // namespace recordgate
