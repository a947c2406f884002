// Cuts an Example down to some of its features.
#pragma once

#include "record.h"

namespace recordgate {

class Trimmer {
 public:
  explicit Trimmer(const std::vector<std::string>& kept);

  // `payload` must be one that parses. It is returned as it is, if it has an unusual form.
  // The result is valid until the next call.
  Bytes trim(Bytes payload);

 private:
  bool add_entries(Bytes entries, uint8_t field_tag);

  Names names_;  // The kept ones come first.
  size_t kept_keys_;
  std::string entries_, out_;
};

}  // namespace recordgate
