#include "fingerprint.h"

#include <limits>

namespace recordgate {
namespace {

// Every NaN is one NaN, and -0 is 0, as they are in a comparison.
template <class Float, class Bits>
Bytes clean(Bytes data, std::string& cleaned) {
  constexpr Bits kSign = Bits(1) << (8 * sizeof(Bits) - 1);
  constexpr Float kInfinity = std::numeric_limits<Float>::infinity();
  const Bits infinity = load<Bits>(bytes_of(&kInfinity).data());
  Array<Bits> bits = array_of<Bits>(data);
  Bits odd = 0;
  for (size_t i = 0; i < bits.size; ++i) {
    odd |= Bits(bits[i] == kSign) | Bits((infinity - (bits[i] & ~kSign)) & kSign);
  }
  if (!odd) return data;
  cleaned.resize(data.size());
  char* out = cleaned.data();
  for (size_t i = 0; i < bits.size; ++i) {
    Bits value = bits[i] == kSign ? 0 : (bits[i] & ~kSign) > infinity ? ~Bits(0) : bits[i];
    std::memcpy(out + i * sizeof value, &value, sizeof value);
  }
  return cleaned;
}

}  // namespace

Bytes Fingerprinter::canonical(const Values& values) {
  Bytes data = number_bytes(values, scratch_);
  if (hasty_ && values.count > 256) return data;
  if (values.type == Type::kFloat32) return clean<float, uint32_t>(data, cleaned_);
  if (values.type == Type::kFloat64) return clean<double, uint64_t>(data, cleaned_);
  return data;
}

void Fingerprinter::put_nonzeros(const Feature& feature, const Values& values) {
  const uint64_t count = values.count;
  put_sized(feature.tensor ? bytes_of(feature.tensor->shape.data(), feature.tensor->shape.size())
                           : bytes_of(&count));
  with_numbers(values, scratch_, [&](auto numbers) {
    for (size_t i = 0; i < numbers.size; ++i) {
      auto value = numbers[i];
      if (value == 0) continue;
      put(feature.sparse() ? feature.tensor->keys[i] : uint64_t(i));
      if constexpr (std::is_integral_v<decltype(value)>) {
        put(value);
      } else {
        put(value != value ? std::numeric_limits<double>::quiet_NaN() : double(value));
      }
    }
  });
  put(UINT64_MAX);  // No key is this large.
}

Hash Fingerprinter::id(const Record& record, const std::vector<Key>& keys) {
  Hash sum;
  for (Key key : keys) sum += hash_feature(record, *record.find(key));
  return sum;
}

Hash Fingerprinter::hash_feature(const Record& record, const Feature& feature) {
  size_ = 0;
  put(record.names.hash(feature.key));
  put_values(record, feature);
  return digest();
}

Hash Fingerprinter::values(const Record& record, const Feature& feature) {
  size_ = 0;
  put_values(record, feature);
  return digest();
}

// Adds what tells the feature from an Example's with its values. True if that includes the values.
[[gnu::noinline]] bool Fingerprinter::put_form(const Feature& feature) {
  const Form& form = feature.any_form();
  const Tolerance* tolerance = tolerances_ ? &(*tolerances_)[feature.key] : nullptr;
  if (form.depth && !(tolerance && tolerance->flatten))
    put(~uint64_t(form.depth)), put_sized(form.lengths);
  if (tolerance && tolerance->as_stored) return false;
  if (feature.values.type == Type::kUint64) {
    Array<int64_t> bits = array_of<int64_t>(number_bytes(feature.values, scratch_));
    bool is_large = false;
    for (size_t i = 0; i < bits.size; ++i) is_large |= bits[i] < 0;
    if (is_large) put(UINT64_MAX);
  }
  return feature.form && each_exact(feature, [&](Bytes x) { put(form.meaning), put_sized(x); });
}

void Fingerprinter::put_values(const Record& record, const Feature& feature) {
  if ((feature.form || feature.values.type == Type::kUint64) && put_form(feature)) return;
  for (const Values& values : record.lists(feature)) {
    bool numbers = values.kind() == Kind::kFloat || values.kind() == Kind::kInt;
    uint64_t count = logical_ && numbers ? 0 : values.count;
    put(count << 8 | uint64_t(values.kind()) << 1 | is_list(feature.key));
    if (!numbers) {
      each_string(values, [&](Bytes value) { put_sized(value); });
    } else if (logical_) {
      put_nonzeros(feature, values);
    } else {
      put_sized(canonical(values));
    }
  }
}

}  // namespace recordgate
