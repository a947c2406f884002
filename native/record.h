// A parsed record, whatever its parser. It points into its payload and copies no values.
#pragma once

#include <deque>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "form.h"
#include "hash.h"

namespace recordgate {

enum class Kind : uint8_t { kNone, kBytes, kFloat, kInt };
enum class Type : uint8_t { kNone, kBytes, kFloat32, kFloat64, kInt32, kInt64, kUint64 };

inline Kind kind_of(Type type) {
  static constexpr Kind kinds[] = {Kind::kNone, Kind::kBytes, Kind::kFloat, Kind::kFloat,
                                   Kind::kInt,  Kind::kInt,   Kind::kInt};
  return kinds[int(type)];
}
const char* name_of(Kind kind);
const char* name_of(Type type);

// The job cannot go on, as when a stated limit is passed. Python sees a RecordgateError.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Stands for a feature: 2 * the number of its name, plus 1 if it is a feature list. A record may
// hold a plain feature and a feature list of one name.
using Key = uint32_t;
constexpr Key kNoKey = UINT32_MAX;
inline bool is_list(Key key) { return key & 1; }

// Numbers the feature names of a shard, so that everything else can be an array.
class Names {
 public:
  static constexpr size_t kMostNames = 1000000;
  static constexpr size_t kMostBytes = size_t(256) << 20;

  Names() = default;
  // A copy that can grow by itself. The original must outlive it, as it keeps the text.
  Names(const Names& base) : base_(&base), entries_(base.entries_), table_(base.table_) {}
  bool is_copy_of(const Names& base) const { return base_ == &base; }

  // kNoKey if the name is not UTF-8.
  Key key(Bytes name, bool list = false) {
    // Records mostly repeat the order of the one before, which saves hashing.
    uint32_t guess = entries_.empty() ? 0 : entries_[last_].next;
    if (guess < entries_.size() && same(entries_[guess].name, name))
      return (last_ = guess) * 2 + list;
    return look_up(name, list);
  }
  // For a name that only labels findings, such as "box/x,box/y". Invalid UTF-8 throws.
  Key label(Bytes name, bool list = false);

  // Tells `key` which name a record had last, so that it can guess the next.
  void set_last(Key key) { last_ = key / 2; }

  Bytes name(Key key) const { return entries_[key / 2].name; }
  const Hash& hash(Key key) const { return entries_[key / 2].hash; }
  size_t key_count() const { return entries_.size() * 2; }

 private:
  struct Entry {
    Bytes name;
    Hash hash;
    uint32_t next;
  };
  Key look_up(Bytes name, bool list);

  const Names* base_ = nullptr;
  std::deque<std::string> text_;
  std::vector<Entry> entries_;
  std::vector<uint32_t> table_ = std::vector<uint32_t>(256, kNoKey);
  uint32_t last_ = 0;
  size_t bytes_ = 0;
};

bool is_utf8(Bytes text);

// A list of values, already checked to be well formed.
struct Values {
  enum Layout : uint8_t {
    kArray,    // `data` is floats, doubles or int64s.
    kVarints,  // `data` is packed varints.
    kMessage,  // `data` is a message whose field 1 holds the values, packed or not.
  };
  Type type = Type::kNone;
  Layout layout = kArray;
  size_t count = 0;
  Bytes data;

  Kind kind() const { return kind_of(type); }
};

// Whether `field` holds numbers of the list: one of them, or a packed run.
bool is_run(const Field& field, uint32_t number, Type type);
// Counts the values in field `number` of a list message by protobuf's rules.
bool count_values(Bytes message, uint32_t number, Type type, size_t& count);
// Appends them as floats, doubles or int64s.
void append_numbers(Bytes message, uint32_t number, Type type, std::string& out);

// Unaligned elements.
template <class T>
struct Array {
  const char* data;
  size_t size;
  T operator[](size_t i) const { return load<T>(data + i * sizeof(T)); }
};

template <class T>
Array<T> array_of(Bytes data) {
  return {data.data(), data.size() / sizeof(T)};
}

// The numbers as an array, which is in `scratch` unless the payload holds them so.
Bytes number_bytes(const Values& values, std::string& scratch);

// Calls `visit` with an Array of float, double, uint64_t or int64_t.
template <class Visit>
void with_numbers(const Values& values, std::string& scratch, Visit&& visit) {
  Bytes data = number_bytes(values, scratch);
  if (values.type == Type::kFloat32) {
    visit(array_of<float>(data));
  } else if (values.type == Type::kFloat64) {
    visit(array_of<double>(data));
  } else if (values.type == Type::kUint64) {
    visit(array_of<uint64_t>(data));
  } else {
    visit(array_of<int64_t>(data));
  }
}

template <class Visit>
void each_string(const Values& values, Visit&& visit) {
  if (values.layout == Values::kArray) {  // A lone string.
    if (values.count) visit(values.data);
    return;
  }
  each_field(values.data, [&](const Field& field) {
    if (field.tag == tag(1, kDelimited)) visit(field.body);
    return true;
  });
}

// What RecordIO adds to a list of values.
struct Tensor {
  bool sparse = false;
  uint64_t size = 0;            // The product of `shape`.
  std::vector<uint64_t> shape;  // A vector's is its width, whether or not the file says so.
  std::vector<uint64_t> keys;   // Ascending, with the values in the same order.
  std::string values;
};

struct Feature {
  explicit Feature(Key key) : key(key) {}

  Key key;
  Values values;                       // Unused in a feature list.
  uint32_t first_step = 0, steps = 0;  // Of a feature list, in Record::steps.
  const Tensor* tensor = nullptr;
  const Form* form = nullptr;   // Most features have none.
  const char* error = nullptr;  // Matters only if no later entry has the same name.

  // Counts a sparse tensor's unstored zeros, and a feature list's steps.
  uint64_t length() const { return is_list(key) ? steps : tensor ? tensor->size : values.count; }
  std::vector<uint64_t> shape() const { return tensor ? tensor->shape : std::vector{length()}; }
  bool sparse() const { return tensor && tensor->sparse; }
  const Form& any_form() const { return form ? *form : kNoForm; }
};

// Whether this is a feature list, or a feature with a kind.
inline bool is_held(const Feature* feature) {
  return feature && (is_list(feature->key) || feature->values.type != Type::kNone);
}

// Why a payload is not a record. `why` is a key of the table in report/wording.py.
struct ParseError {
  const char* why = nullptr;
  Key key = kNoKey;
  bool bad_tensor = false;
  explicit operator bool() const { return why; }
};

class Record;

// Turns a payload into a record. parsers.cc lists them.
struct Parser {
  const char* name;
  ParseError (*parse)(Bytes payload, Record& record);
};

// Records that are stored as columns, and so have no payloads. See table.h.
class Table {
 public:
  virtual ~Table() = default;
  virtual void fill(uint64_t index, Record& record) const = 0;
  // Offers `needs` each column that has one plain value in every row, as a feature with them all.
  // Those that it refuses are returned, and left out whenever this table next fills `record`.
  virtual std::vector<Key> leave_out(Record& record,
                                     const std::function<bool(const Feature&)>& needs) const = 0;
  // The record written as a row, to leave its batch. It is valid until the next call.
  virtual Bytes payload(uint64_t index) = 0;
};

class Record {
 public:
  // Room for what a feature cannot point to where it is stored.
  struct Spare {
    Form form;
    std::string bytes;
  };
  struct Lists {
    const Values* first;
    size_t size;
    const Values* begin() const { return first; }
    const Values* end() const { return first + size; }
    const Values& operator[](size_t i) const { return first[i]; }
  };

  explicit Record(Names& names) : names(names) {}

  // Replaces the contents. They are valid only if there is no error, and while `bytes` lives.
  ParseError parse(const Parser& parser, Bytes bytes);
  void fill(const Table& table, uint64_t index);

  const Feature* find(Key key) const {
    if (key >= positions_.size()) return nullptr;
    uint32_t position = positions_[key];  // May be left over from an earlier record.
    return position < features.size() && features[position].key == key ? &features[position]
                                                                       : nullptr;
  }

  // The steps of a feature list, or the one list of a feature.
  Lists lists(const Feature& feature) const {
    if (is_list(feature.key)) return {steps.data() + feature.first_step, feature.steps};
    return {&feature.values, 1};
  }

  // A parser finds the features of the record before, which it may refill. It must first say how
  // many of them it has.
  void keep_features(size_t count) {
    features.erase(features.begin() + ptrdiff_t(count), features.end());
  }
  // For parsers. The last of two equal keys wins.
  Feature& put(Key key) {
    if (const Feature* earlier = find(key)) return const_cast<Feature&>(*earlier) = Feature(key);
    if (key >= positions_.size()) positions_.resize(names.key_count());
    positions_[key] = uint32_t(features.size());
    return features.emplace_back(key);
  }
  Tensor& new_tensor();
  Spare& new_spare();

  // From now on `parse` gives the feature `from` the name `to`, unless that name is taken.
  void rename(Bytes from, Bytes to);

  struct Rename {
    Key from, to;
    bool was_used = false;
  };
  std::vector<Rename> renames;
  Names& names;
  Bytes payload;
  std::vector<Feature> features;
  std::vector<Values> steps;
  // The table that filled it last, the keys of that table's columns, and the columns to read.
  uint64_t table_serial = 0;
  std::vector<Key> column_keys;
  std::vector<uint32_t> read_columns;

 private:
  void apply_renames();

  std::vector<uint32_t> positions_;
  std::vector<std::pair<Rename*, uint32_t>> renamed_;  // With their positions in this record.
  std::deque<Tensor> tensors_;
  std::deque<Spare> spares_;
  size_t tensors_used_ = 0, spares_used_ = 0;
};

}  // namespace recordgate
