// What a shard's features hold, for inferring a contract.
#pragma once

#include <array>
#include <cmath>
#include <map>

#include "fingerprint.h"
#include "scan.h"

namespace recordgate {

struct Profile {
  uint64_t records = 0;
  std::array<uint64_t, 4> kinds = {};    // How many lists hold each Kind.
  std::map<uint64_t, uint64_t> lengths;  // How many of the lists that have a kind have each.
  uint64_t non_finite = 0;
  double least = INFINITY, greatest = -INFINITY;  // Of the finite numbers.
  Hash first;                                     // Of its values in the first record.
  bool varies = false;                            // Whether a later record has others.
};

class Profiler : public Visitor {
 public:
  using Visitor::Visitor;

  void visit(const Frame&, const Record& record) override {
    ++records;
    profiles.resize(names.key_count());
    for (const Feature& feature : record.features) {
      if (feature.any_form().meaning == Form::kDatePartition) continue;  // No rule would last.
      Profile& profile = profiles[feature.key];
      if (!profile.varies) {
        Hash hash = fingerprinter_.id(record, {feature.key});
        if (!profile.records) profile.first = hash;
        profile.varies = hash != profile.first;
      }
      ++profile.records;
      for (const Values& values : record.lists(feature)) add(feature, values, profile);
    }
  }

  std::vector<Profile> profiles;  // By key.
  uint64_t records = 0;

 private:
  void add(const Feature& feature, const Values& values, Profile& profile) {
    ++profile.kinds[size_t(values.kind())];
    if (values.type == Type::kNone) return;
    uint64_t length = feature.tensor ? feature.tensor->size : values.count;
    ++profile.lengths[length];
    if (values.kind() == Kind::kBytes) return;
    auto note = [&](double number) {
      if (!std::isfinite(number)) return void(++profile.non_finite);
      profile.least = std::min(profile.least, number);
      profile.greatest = std::max(profile.greatest, number);
    };
    if (length > values.count) note(0);  // A sparse tensor's zeros.
    with_numbers(values, scratch_, [&](auto numbers) {
      for (size_t i = 0; i < numbers.size; ++i) note(double(numbers[i]));
    });
  }

  Fingerprinter fingerprinter_{false};
  std::string scratch_;
};

}  // namespace recordgate
