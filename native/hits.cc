#include "hits.h"

#include <cstdio>
#include <cstdlib>

#include "parsers.h"

namespace recordgate {

const char* name_of(Code code) {
  constexpr const char* names[] = {
      "unparsable-record",  "bad-tensor",        "empty-record",    "missing-feature",
      "unexpected-feature", "wrong-kind",        "wrong-length",    "non-finite",
      "out-of-range",       "not-allowed",       "length-mismatch", "wrong-shape",
      "only-in-control",    "only-in-candidate", "feature-removed", "feature-added",
      "kind-differs",       "shape-differs",     "values-differ"};
  return names[int(code)];
}

void append_text(const Feature& feature, std::string& out) {
  const Values& values = feature.values;
  constexpr size_t kMostText = 1024;
  size_t seen = 0;
  auto append = [&](Bytes text) {
    if (out.size() >= kMostText) return;
    if (seen++) out += ',';
    out += excerpt(text, kMostText).data;
  };
  if (values.type == Type::kBytes) return each_string(values, append);
  std::string scratch;
  with_numbers(values, scratch, [&](auto numbers) {
    for (size_t i = 0; i < numbers.size && out.size() < kMostText; ++i) {
      if (feature.any_form().meaning == Form::kDecimal) {
        append(feature.form->decimal(i, numbers.size));
      } else if constexpr (std::is_integral_v<decltype(numbers[0])>) {
        append(std::to_string(numbers[i]));
      } else {
        append(fewest_digits(numbers[i]));
      }
    }
  });
}

Identity::Identity(Names& names, const std::vector<std::string>& id_names,
                   const std::vector<std::string>& group_names) {
  for (const auto& name : id_names) id.push_back(names.label(name));
  for (const auto& name : group_names) group.push_back(names.label(name));
}

bool Identity::identifies(const Record& record) const {
  for (Key key : id) {
    const Feature* feature = record.find(key);
    if (!feature || feature->values.count == 0) return false;
  }
  return !id.empty();
}

Place Identity::place(const Frame& frame, const Record& record) const {
  Place place{frame.index, frame.offset, {}, {}};
  if (!identifies(record)) return place;
  std::string& text = place.id.emplace().data;
  for (size_t i = 0; i < id.size(); ++i) {
    if (i) text += ',';
    append_text(*record.find(id[i]), text);
  }
  return place;
}

std::pair<Code, Key> add_unparsable(Hits& hits, const ParseError& error, const Frame& frame,
                                    const Names& names) {
  Code code = error.bad_tensor ? Code::kBadTensor : Code::kUnparsable;
  Key key = error.bad_tensor ? error.key : kNoKey;
  hits.add(code, key, [&] {
    Blob subject = excerpt(error.key == kNoKey ? frame.payload : names.name(error.key));
    Detail detail{error.why, {subject}};
    if (error.bad_tensor) detail.args = {bad_tensor_figures(frame.payload)};
    return Occurrence{{frame.index, frame.offset, {}, {}}, std::move(detail), {}};
  });
  return {code, key};
}

bool add_lacking(Hits& hits, const Identity& identity, const Frame& frame, const Record& record) {
  bool lacks = false;
  identity.each_lacking(record, [&](Key key, const char* why) {
    lacks = true;
    hits.add(Code::kMissing, key,
             [&] { return Occurrence{identity.place(frame, record), {why}, {}}; });
  });
  return lacks;
}

}  // namespace recordgate
