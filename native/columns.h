// Gathers chosen features of many records as ragged columns, for numpy and Arrow to work on.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "checker.h"

namespace recordgate {

// Bytes that grow at the end. Unlike std::string, it appends a number with no call.
class Buffer {
 public:
  const char* data() const { return data_ ? data_.get() : ""; }
  size_t size() const { return size_; }

  // Adds bytes that the caller must fill.
  char* extend(size_t more) {
    if (capacity_ - size_ < more || !data_) grow(more);
    size_ += more;
    return data_.get() + size_ - more;
  }
  template <class T>
  void push(T value) {
    if (capacity_ - size_ < sizeof value) grow(sizeof value);
    char* end = data_.get() + size_;
    size_ += sizeof value;
    std::memcpy(end, &value, sizeof value);
  }
  void append(Bytes more) {
    if (!more.empty()) std::memcpy(extend(more.size()), more.data(), more.size());
  }

 private:
  void grow(size_t more);

  std::unique_ptr<char[]> data_;
  size_t size_ = 0, capacity_ = 0;
};

// The values of one feature that are stored as one type. A feature list's steps are joined, and a
// sparse tensor has its zeros filled in.
struct Column {
  Type type;
  Buffer values;       // Floats, doubles or int64s, or else the strings end to end.
  Buffer string_ends;  // For strings: int64s, a 0 and then where each ends in `values`.
  Buffer offsets;      // Int64s, a 0 and then how many values there are after each record.
  Buffer held;         // A byte for each record: whether it has the feature as this type.
  int64_t count = 0;
  // While every record has held one value, `offsets` and `held` are left empty.
  bool one_each = true;
};

// A run of records. A record's row is its position in the run.
struct Gathered {
  struct Feature {
    Key key;
    std::vector<Column> columns = {};
    std::vector<uint64_t> broken = {};  // The rows in which it breaks one of its own rules.
    // Int64s. For each record in which it is nested or a feature list: its row, and how many
    // innermost lists it has. And the lengths of all of those lists.
    Buffer nested = {}, inner_lengths = {};
    // A pool holds many features, and has a row for each one that a record has. Its `key` is its
    // number. For each row, `members` has the record's row and the feature's key, as uint32s.
    bool is_pool = false;
    Buffer members = {};
  };
  Place place(size_t row) const;

  std::vector<Feature> features;  // Those that some record has.
  Buffer indexes, offsets;        // Int64s.
  std::string ids;
  std::vector<std::pair<size_t, bool>> id_ends;  // With whether the record has an id.
};

// As int64s, how many different numbers there are between each two offsets.
Buffer count_distinct(Array<uint64_t> numbers, Array<uint64_t> offsets);

class ColumnGatherer : public Visitor {
 public:
  static constexpr size_t kFullBytes = size_t(4) << 20;
  static constexpr uint64_t kMostSparseValues = uint64_t(1) << 24;
  // Asked once for each name, with whether it is a feature list.
  using Wanted = std::function<bool(const std::string&, bool)>;
  // Likewise for each wanted name: the number of its pool, if it is in one.
  using PoolOf = std::function<std::optional<uint32_t>(const std::string&, bool)>;

  // `checker`, if there is one, must visit each record first.
  ColumnGatherer(Names& names, Wanted wanted, const Checker* checker,
                 const std::vector<std::string>& id, PoolOf pool_of);

  void visit(const Frame& frame, const Record& record) override;
  bool needs(const Feature& column) override {
    const Key key = column.key;
    return key >= slots_.size() || slots_[key] != kUnwanted || identity_.has(key);
  }
  // What was gathered since the last call.
  Gathered take();

  size_t record_count() const { return gathered_.indexes.size() / sizeof(int64_t); }

 private:
  enum : int32_t { kUnasked = -3, kUnwanted = -2, kNotYetSeen = -1 };

  size_t row_in(const Gathered::Feature& feature) const {
    return feature.is_pool ? feature.members.size() / (2 * sizeof(uint32_t)) : record_count();
  }
  int32_t new_slot(Key key);
  void add_any(const Record& record, const Feature& feature);
  Column& add(const Record& record, const Feature& feature, Gathered::Feature& out);
  void add_lengths(const Record& record, const Feature& feature, Gathered::Feature& out);
  void pad(Column& column, size_t rows);
  void make_ragged(Column& column);
  Column& column_for(Gathered::Feature& feature, Type type);
  void append(const Values& values, Column& column);
  void append_sparse(const Feature& feature, Column& column);

  Wanted wanted_;
  PoolOf pool_of_;
  const Checker* checker_;
  Identity identity_;
  std::vector<int32_t> slots_;    // By key, its position in `gathered_.features`.
  std::vector<Column*> columns_;  // By key, its column while that is `one_each`.
  // By key, the number of its pool; and by that number, the pool's position.
  std::unordered_map<Key, uint32_t> pools_;
  std::unordered_map<uint32_t, int32_t> pool_slots_;
  Gathered gathered_;
  size_t value_bytes_ = 0, ragged_count_ = 0;
  std::string scratch_;
};

}  // namespace recordgate
