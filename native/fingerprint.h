// Hashes of ids and of whole records, which do not depend on key order or packing.
#pragma once

#include "tolerance.h"

namespace recordgate {

// A record that is delivered again on another day is the same record.
constexpr auto counts_as_content = [](const Feature& feature) {
  return !feature.form || feature.form->meaning != Form::kDatePartition;
};

class Fingerprinter {
 public:
  // `logical` also makes a sparse row equal its dense twin, and a float the same double.
  // `hasty` takes long lists of floats bit for bit. That saves a pass, and is right wherever
  // records with two fingerprints are then compared.
  // `tolerances` say which parts of a feature's form to leave out.
  explicit Fingerprinter(bool logical, bool hasty = false, Tolerances* tolerances = nullptr)
      : logical_(logical), hasty_(hasty), tolerances_(tolerances) {}

  // Logical hashes are in users' expect files, so cannot change. Others may take a quicker way.
  bool is_stored = true;

  // Of one feature's name and values.
  [[gnu::always_inline]] Hash of(const Record& record, const Feature& feature) {
    Hash hash;
    if (logical_ ? hash_logical_scalar(record, feature, hash) : hash_scalar(record, feature, hash))
      return hash;
    return hash_feature(record, feature);
  }

  // The sum, over the features that `wanted` accepts, of a hash of the name and the values.
  // `seen` is given each such feature with its hash.
  template <class Wanted, class Seen>
  Hash content(const Record& record, Wanted&& wanted, Seen&& seen) {
    Hash sum;
    for (const Feature& feature : record.features) {
      if (!wanted(feature)) continue;
      const Hash hash = of(record, feature);
      seen(feature, hash);
      sum += hash;
    }
    return sum;
  }
  template <class Wanted>
  Hash content(const Record& record, Wanted&& wanted) {
    return content(record, wanted, [](const Feature&, const Hash&) {});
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
    if (feature.form && each_exact(feature, emit)) return;
    if (feature.values.type == Type::kBytes) return each_string(feature.values, emit);
    Bytes numbers = canonical(feature.values);
    for (size_t i = 0, width = numbers.size() / std::max<size_t>(1, feature.values.count);
         i < feature.values.count; ++i) {
      emit(numbers.substr(i * width, width));
    }
  }

 private:
  // Calls `visit` with what each time or decimal stands for. False for any other feature.
  template <class Visit>
  bool each_exact(const Feature& feature, Visit&& visit) {
    const Form& form = *feature.form;
    const size_t count = feature.values.count;
    if (form.meaning == Form::kDecimal) {
      for (size_t i = 0; i < count; ++i) visit(form.decimal(i, count));
    } else if (form.is_time()) {
      Array<int64_t> ticks = array_of<int64_t>(number_bytes(feature.values, scratch_));
      for (size_t i = 0; i < count; ++i) {
        const __int128 nanoseconds = form.nanoseconds(ticks[i]);
        visit(bytes_of(&nanoseconds));
      }
    }
    return form.meaning == Form::kDecimal || form.is_time();
  }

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

  // One to eight bytes as a number. Values vary in length, so a loop over them would mispredict.
  static uint64_t short_word(const Record& record, Bytes data) {
    size_t end = uintptr_t(data.data()) + data.size() - uintptr_t(record.payload.data());
    if (end >= 8 && end <= record.payload.size())
      return load<uint64_t>(record.payload.data() + end - 8) >> (64 - 8 * data.size());
    const size_t size = data.size();
    auto shifted = [&](auto word, size_t at) {
      return uint64_t(load<decltype(word)>(&data[at])) << 8 * at;
    };
    if (size >= 4) return shifted(uint32_t(), 0) | shifted(uint32_t(), size - 4);
    return shifted(uint8_t(), 0) | shifted(uint8_t(), size / 2) | shifted(uint8_t(), size - 1);
  }

  // The value of a varint of up to eight bytes.
  static uint64_t varint_of(uint64_t word) {
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
  }

  // A feature with one short value, with no buffer and no calls. False for any other.
  [[gnu::always_inline]] bool hash_scalar(const Record& record, const Feature& feature,
                                          Hash& hash) {
    const Values& values = feature.values;
    if (values.count != 1 || (feature.form && !feature.form->is_partition())) return false;
    Bytes data = values.data;
    uint64_t value = 0, size = 0;
    if (values.type == Type::kBytes) {
      if (values.layout != Values::kArray) each_string(values, [&](Bytes only) { data = only; });
      if ((size = data.size()) > 8) return false;
      if (size) value = short_word(record, data);
    } else if (values.layout == Values::kVarints) {
      if (data.size() > 8) Reader(data).varint(value);
      if (data.size() <= 8) value = varint_of(short_word(record, data));
    } else if (values.type >= Type::kInt64) {
      if (values.layout != Values::kArray) data = number_bytes(values, scratch_);
      value = load<uint64_t>(data.data());
    } else {
      if (values.type == Type::kFloat64) return false;
      if (values.layout != Values::kArray) data = number_bytes(values, scratch_);
      uint32_t bits = load<uint32_t>(data.data()), magnitude = bits & 0x7fffffff;
      value = magnitude > 0x7f800000 ? UINT64_MAX : bits & -uint32_t(magnitude != 0);
    }
    return hash = mixed(record, feature, value, size), true;
  }

  // Likewise, where a number is the same however it is stored.
  [[gnu::always_inline]] bool hash_logical_scalar(const Record& record, const Feature& feature,
                                                  Hash& hash) {
    if (is_stored || is_list(feature.key) || (feature.form && !feature.form->is_partition()))
      return false;
    const Tolerance* tolerance = tolerances_ ? &(*tolerances_)[feature.key] : nullptr;
    if (tolerance && (tolerance->flatten || tolerance->as_stored)) return false;
    const Values& values = feature.values;
    if (values.kind() == Kind::kNone) return false;
    if (values.type == Type::kBytes) return hash_scalar(record, feature, hash);
    if (feature.length() != 1 || (feature.tensor && feature.tensor->shape.size() != 1))
      return false;
    uint64_t value = 0;  // A sparse tensor need not store it.
    if (values.count) {
      const char* const data = values.layout == Values::kArray
                                   ? values.data.data()
                                   : number_bytes(values, scratch_).data();
      if (values.kind() == Kind::kInt) {
        if ((value = load<uint64_t>(data)) >> 63 && values.type == Type::kUint64) return false;
      } else {
        const double number =
            values.type == Type::kFloat32 ? load<float>(data) : load<double>(data);
        value = number != number ? UINT64_MAX
                : number         ? load<uint64_t>(bytes_of(&number).data())
                                 : 0;
      }
    }
    return hash = mixed(record, feature, value, 0), true;
  }

  [[gnu::always_inline]] static Hash mixed(const Record& record, const Feature& feature,
                                           uint64_t value, uint64_t size) {
    const Hash& name = record.names.hash(feature.key);
    const uint64_t kind = uint64_t(feature.values.kind());
    const uint64_t words[] = {name.low ^ value, name.high ^ (size << 8 | kind)};
    XXH128_hash_t hash =
        XXH3_len_9to16_128b(reinterpret_cast<const xxh_u8*>(words), sizeof words, XXH3_kSecret, 0);
    return {hash.low64, hash.high64};
  }

  Hash hash_feature(const Record& record, const Feature& feature);
  void put_values(const Record& record, const Feature& feature);
  bool put_form(const Feature& feature);
  Bytes canonical(const Values& values);
  void put_nonzeros(const Feature& feature, const Values& values);

  bool logical_, hasty_;
  Tolerances* tolerances_;
  std::string buffer_, scratch_, cleaned_;
  size_t size_ = 0;
};

}  // namespace recordgate
