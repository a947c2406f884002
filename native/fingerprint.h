// Hashes of ids and of whole records, which do not depend on key order or packing.
#pragma once

#include "record.h"

namespace recordgate {

class Fingerprinter {
 public:
  // `logical` also makes a sparse row equal its dense twin, and a float the same double.
  // `hasty` takes long lists of floats bit for bit. That saves a pass, and is right wherever
  // records with two fingerprints are then compared.
  explicit Fingerprinter(bool logical, bool hasty = false) : logical_(logical), hasty_(hasty) {}

  // The sum, over the features that `wanted` accepts, of a hash of the name and the values.
  template <class Wanted>
  Hash content(const Record& record, Wanted&& wanted) {
    // All are laid out before any is hashed, as reading bytes that were just written stalls.
    size_ = 0;
    ends_.clear();
    for (const Feature& feature : record.features) {
      if (!wanted(feature)) continue;
      if (!put_scalar(record, feature)) put_feature(record, feature);
      ends_.push_back(size_);
    }
    Hash sum;
    for (size_t i = 0, start = 0; i < ends_.size(); start = ends_[i++]) {
      sum += hash128(Bytes(buffer_.data() + start, ends_[i] - start));
    }
    return sum;
  }

  // The same over the features `keys`, which the record must have.
  Hash id(const Record& record, const std::vector<Key>& keys);

  // Of one feature's values, without its name.
  Hash values(const Record& record, const Feature& feature);

  // Calls `visit(position, hash)` for each value by itself.
  template <class Visit>
  void each_value(const Record& record, const Feature& feature, Visit&& visit) {
    size_t position = 0;
    auto emit = [&](Bytes value) {
      size_ = 0;
      put(record.names.hash(feature.key));
      put(feature.values.kind());
      put_sized(value);
      visit(position++, digest());
    };
    if (feature.values.type == Type::kBytes) return each_string(feature.values, emit);
    Bytes numbers = canonical(feature.values);
    for (size_t i = 0, width = numbers.size() / std::max<size_t>(1, feature.values.count);
         i < feature.values.count; ++i) {
      emit(numbers.substr(i * width, width));
    }
  }

 private:
  void put_bytes(Bytes data) {
    if (buffer_.size() < size_ + data.size()) buffer_.resize(2 * (size_ + data.size()));
    if (!data.empty()) std::memcpy(&buffer_[size_], data.data(), data.size());
    size_ += data.size();
  }
  template <class T>
  void put(const T& value) {
    put_bytes(bytes_of(&value));
  }
  // A long run is hashed where it lies rather than copied.
  void put_sized(Bytes data) {
    put(uint64_t(data.size()));
    data.size() > 128 ? put(hash128(data)) : put_bytes(data);
  }
  Hash digest() const { return hash128(Bytes(buffer_.data(), size_)); }

  // A feature with one short value, in 32 bytes and with no calls. False for any other.
  bool put_scalar(const Record& record, const Feature& feature) {
    const Values& values = feature.values;
    if (values.count != 1 || logical_ || values.type == Type::kFloat64) return false;
    Bytes data = values.data;
    uint64_t value = 0, size = 0;
    if (values.type == Type::kBytes) {
      each_string(values, [&](Bytes only) { data = only; });
      if ((size = data.size()) > 8) return false;
      for (char byte : data) value = value << 8 | uint8_t(byte);
    } else if (values.layout == Values::kVarints) {
      Reader(data).varint(value);
    } else if (values.type == Type::kInt64) {
      value = load<uint64_t>(number_bytes(values, scratch_).data());
    } else {
      if (values.layout != Values::kArray) data = number_bytes(values, scratch_);
      float number = load<float>(data.data());
      value = number != number ? UINT64_MAX : number == 0 ? 0 : load<uint32_t>(data.data());
    }
    if (buffer_.size() < size_ + 32) buffer_.resize(2 * size_ + 64);
    const Hash& name = record.names.hash(feature.key);
    const uint64_t words[] = {name.low, name.high,
                              size << 8 | kScalar | uint64_t(values.kind()) << 1, value};
    std::memcpy(&buffer_[size_], words, sizeof words);
    size_ += sizeof words;
    return true;
  }
  static constexpr uint64_t kScalar = 0x80;  // Sets that form apart from put_feature's.

  void put_feature(const Record& record, const Feature& feature);
  void put_values(const Record& record, const Feature& feature);
  Bytes canonical(const Values& values);
  void put_nonzeros(const Feature& feature, const Values& values);

  bool logical_, hasty_;
  std::string buffer_, scratch_, cleaned_;
  std::vector<size_t> ends_;
  size_t size_ = 0;
};

}  // namespace recordgate
