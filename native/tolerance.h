// How far a feature may differ in a diff.
#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <optional>

#include "record.h"

namespace recordgate {

struct Tolerance {
  // The default of each type of float, for an `rtol` or `atol` that is unset.
  template <class T>
  double rtol_of() const {
    return rtol.value_or(sizeof(T) == 8 ? 1e-12 : 1e-5);
  }
  template <class T>
  double atol_of() const {
    // It shrinks with the values, or else a small scale would let zeros pass.
    return atol.value_or((sizeof(T) == 8 ? 1e-15 : 1e-8) * std::fmin(1, std::fabs(scale)));
  }

  std::optional<double> rtol = 0, atol = 0;
  double integer_atol = 0, max_differing_fraction = 0;
  bool ignore = false, encoded = false;
  // With `rescales`, the candidate must be control * scale + offset.
  bool rescales = false;
  double scale = 1, offset = 0;
  bool flatten = false;    // Nested lists count by their joined values.
  bool as_stored = false;  // Times, decimals and uint64s are hashed as the numbers stored.
  // If this is from an expect file: the tolerance that would apply without that file.
  std::shared_ptr<Tolerance> otherwise;
};

// Asks Python once a feature, since globs and contracts are its business.
class Tolerances {
 public:
  using Lookup = std::function<Tolerance(const std::string& name, bool list)>;
  Tolerances(const Names& names, Lookup lookup) : names_(names), lookup_(std::move(lookup)) {}

  // Valid until a feature with a new name is asked for.
  const Tolerance& operator[](Key key) {
    return key < known_.size() && known_[key] ? *known_[key] : ask(key);
  }

 private:
  [[gnu::noinline]] const Tolerance& ask(Key key) {
    known_.resize(names_.key_count());
    return known_[key].emplace(lookup_(std::string(names_.name(key)), is_list(key)));
  }

  const Names& names_;
  Lookup lookup_;
  std::vector<std::optional<Tolerance>> known_;
};

}  // namespace recordgate
