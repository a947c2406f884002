// libFuzzer targets for the scanner. FUZZ_TARGET picks one: framing, wire, message, recordio or
// tar.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstdio>
#include <cstdlib>

#include "checker.h"
#include "columns.h"
#include "comparer.h"
#include "crc32c.h"
#include "key_join.h"
#include "message_rows.h"
#include "parsers.h"
#include "profiler.h"
#include "summarizer.h"
#include "surveyor.h"
#include "webdataset.h"

using namespace recordgate;

namespace {

struct Container {
  const Framing& framing;
  const Parser& parser;
};
const Container kTFRecord{framing_named("tfrecord"), parser_named("example")};
const Container kRecordIO{framing_named("recordio"), parser_named("sagemaker")};

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "broken: %s\n", what);
  std::abort();
}

// Frames `data` in chunks of `size`, each in an allocation of its own, and lists what came out.
template <class Visit>
std::string scan(Container container, Bytes data, size_t size, Visit&& visit) {
  auto framer = container.framing.start(container.parser, 1 << 12, {});
  std::string records, damage;
  auto note = [&](const Batch& batch) {
    for (const Frame& frame : batch.frames) {
      records.append(bytes_of(&frame.index)).append(bytes_of(&frame.offset)).append(frame.payload);
      visit(frame.payload);
    }
    for (const Damage& d : batch.damage) {
      damage.append(d.why).append(bytes_of(&d.index)).append(bytes_of(&d.extent));
    }
  };
  for (size_t at = 0; at < data.size(); at += size) {
    Bytes part = data.substr(at, size);
    std::vector<char> chunk(part.begin(), part.end());
    note(framer->feed(Bytes(chunk.data(), chunk.size())));
  }
  note(framer->finish());
  return records + damage;
}

template <class Visit>
void frame_both_ways(Container container, Bytes data, size_t size, Visit&& visit) {
  std::string whole = scan(container, data, data.size() + 1, visit);
  require(whole == scan(container, data, size, [](Bytes) {}), "chunking changes nothing");
}

// A fuzzer cannot guess checksums, so its bytes are a recipe of frames, some of them spoiled.
void fuzz_framing(FuzzedDataProvider& input) {
  size_t size = input.ConsumeIntegralInRange<size_t>(1, 100);
  std::string stream;
  while (input.remaining_bytes()) {
    std::string payload = input.ConsumeRandomLengthString(), piece;
    require(crc32c(payload) == crc32c_portable(payload), "both checksums agree");
    kTFRecord.framing.append(payload, piece);
    size_t at = input.ConsumeIntegralInRange<size_t>(0, piece.size() - 1);
    switch (input.ConsumeIntegralInRange(0, 5)) {
      case 0: piece = payload; break;
      case 1: piece.resize(at); break;
      case 2: piece[at] ^= 1; break;
      case 3: {
        uint64_t length = input.ConsumeIntegral<uint64_t>() >> at % 64;
        uint32_t check = masked_crc32c(bytes_of(&length));
        piece.assign(bytes_of(&length)).append(bytes_of(&check));
        break;
      }
      case 4:
        if (stream.size() < 4096) kTFRecord.framing.append(std::exchange(stream, {}), piece);
    }
    stream += piece;
  }
  frame_both_ways(kTFRecord, stream, size, [](Bytes) {});
}

const RuleSet& rules() {
  static const RuleSet* made = [] {
    std::vector<Rule> all;
    for (bool list : {false, true}) {
      for (std::string name : {"a", "b", "c", "s", "features/a", "label/a"}) {
        Rule& rule = all.emplace_back();
        rule.name = name;
        rule.list = list;
        rule.optional = name == "c";
        rule.max_length = 3;
        if (name.back() == 'a')
          rule.finite = true, rule.min = 0.5, rule.max = int64_t(9), rule.shape_from = "s";
        if (name == "b") rule.allowed = {"1"}, rule.allowed_integers = {1};
        if (name == "b")
          rule.is_unsigned = true, rule.max = uint64_t(UINT64_MAX - 1), rule.max_steps = 2;
        if (name == "b") rule.no_kind_is_null = true, rule.allow_longer_than = 4;
        if (name == "c") rule.required_with = {"a"};
        if (name == "c") rule.encoded = true, rule.shape_from = "s";
        if (name == "features/a") rule.storage = Storage{"float32", false, {1, 2}};
      }
    }
    return new RuleSet(all, false, {{"a", "b", "c"}}, {"a"}, {"b", "label/a"}, true);
  }();
  return *made;
}

// Puts two payloads through everything that reads a parsed record.
void use(const Parser& parser, Bytes first, Bytes second) {
  std::vector<char> copies[] = {{first.begin(), first.end()}, {second.begin(), second.end()}};
  Batch batches[] = {Batch(parser), Batch(parser)};
  auto exact = [](const std::string&, bool) { return Tolerance{}; };
  Scan scan(rules().names);
  Checker checker(scan.names, rules(), "train", true);
  KeyCollector keys(scan.names, rules().id, rules().group, kUniqueContent);
  PairCollector pairs(scan.names, {}, {}, false, &parser != &kTFRecord.parser, exact);
  Profiler profiler(scan.names);
  Surveyor surveyor(scan.names, true, true);
  Slicer slicer(scan.names, {"b"}, {{"a", false}}, 0);
  Summarizer summarizer(scan.names, &slicer, {"c"});
  ColumnGatherer columns(
      scan.names, [](const std::string& name, bool) { return name.size() < 3; }, &checker,
      rules().id,
      [](const std::string& name, bool) {
        return name.size() == 2 ? std::optional(0u) : std::nullopt;
      });
  for (int side = 0; side < 2; ++side) {
    batches[side].frames.push_back({Bytes(copies[side].data(), copies[side].size()), 0, 0});
    try {
      scan.feed(batches[side],
                {&checker, &keys, &pairs, &profiler, &surveyor, &slicer, &summarizer, &columns});
    } catch (const Refusal&) {
      return;  // A sparse tensor too large to fill in.
    }
  }
  Comparer comparer({}, {}, exact, {true, false, true});
  comparer.pair_in_order(batches[0], batches[1]);
  for (const Side& side : comparer.sides) {  // A flat list equals a nested one, for example.
    for (const Feature& feature : side.record.features) {
      if (feature.form) return;
    }
  }
  if (pairs.rows.size() == 2 && pairs.rows[0].content == pairs.rows[1].content) {
    require(comparer.differing_pairs == 0, "records with one fingerprint are equal");
  } else if (pairs.rows.size() == 2) {
    require(comparer.differing_pairs == 1, "records with two fingerprints differ");
  }
}

// A record reuses what it can of the one before. That must not show, and nor must trimming.
void parse_three_ways(Bytes first, Bytes second) {
  Names names;
  Record reused(names), fresh(names), trimmed(names);
  reused.parse(kTFRecord.parser, first);
  ParseError error = fresh.parse(kTFRecord.parser, second);
  require(reused.parse(kTFRecord.parser, second).why == error.why,
          "one error, whatever came before");
  if (error) return;
  Fingerprinter hashes(false);
  auto all = [](const Feature&) { return true; };
  require(hashes.content(reused, all) == hashes.content(fresh, all), "one record, likewise");
  Trimmer trimmer({"a", "b"});
  require(!trimmed.parse(kTFRecord.parser, trimmer.trim(second)), "a trimmed record parses");
  auto kept = [&](const Feature& f) {
    return names.name(f.key) == "a" || names.name(f.key) == "b";
  };
  require(hashes.content(trimmed, kept) == hashes.content(fresh, kept), "trimming keeps values");
}

void fuzz_wire(Bytes data) {
  size_t cut = std::min(data.find("||"), data.size());
  parse_three_ways(data.substr(0, cut), data.substr(std::min(cut + 2, data.size())));
  use(kTFRecord.parser, data.substr(0, cut), data.substr(std::min(cut + 2, data.size())));
  use(parser_named("row"), data.substr(0, cut), data.substr(std::min(cut + 2, data.size())));
}

// A type that holds every kind of field, a oneof, two maps and itself.
std::vector<MessageType> every_field() {
  using Of = FieldType::Of;
  MessageType all{"All", false, {}};
  for (int of = Of::kDouble; of <= Of::kSint64; ++of) {
    for (uint32_t repeated = 0; repeated < 2 && of != Of::kGroup; ++repeated) {
      uint32_t number = uint32_t(all.fields.size()) + 1;
      int oneof = !repeated && of % 3 == 2 ? 0 : -1;
      all.fields.push_back({"f" + std::to_string(number), number, Of(of), bool(repeated),
                            !repeated && of % 3 == 0, of == Of::kString, oneof, 0});
    }
  }
  std::vector<MessageType> types{all};
  for (Of key : {Of::kString, Of::kSint32}) {
    uint32_t number = uint32_t(types[0].fields.size()) + 1;
    types[0].fields.push_back(
        {"m" + std::to_string(number), number, Of::kMessage, true, false, false, -1, types.size()});
    types.push_back({"Entry",
                     true,
                     {{"key", 1, key, false, true, false, -1, 0},
                      {"value", 2, Of::kMessage, false, false, false, -1, 0}}});
  }
  return types;
}

void fuzz_message(Bytes data) {
  static const std::vector<MessageType> types = every_field();
  std::vector<char> copy(data.begin(), data.end());
  Batch batch(kTFRecord.parser);
  for (uint64_t index : {0, 1}) batch.frames.push_back({Bytes(copy.data(), copy.size()), index, 0});
  Batch rows = MessageRows(types, 1 << 20).convert(batch);
  Bytes row = rows.frames[0].payload;
  require(row == rows.frames[1].payload, "a record leaves nothing behind for the next");
  Names names;
  require(!row[0] == bool(Record(names).parse(*rows.parser, row)), "a row parses, or says why not");
}

void fuzz_recordio(Bytes data) {
  std::string previous;
  frame_both_ways(kRecordIO, data, 1 + data.size() % 23, [&](Bytes payload) {
    use(kRecordIO.parser, previous, payload);
    previous = payload;
  });
}

// Lists what comes out of a tar that is read in chunks of `size`.
std::string read_tar(Bytes data, size_t size, bool as_stored) {
  SampleReader reader(
      700, 0, UINT64_MAX, as_stored,
      {[](Blob) { return "other"; }, [](const char* why, Blob, Blob) { return why; }});
  std::string found;
  auto note = [&](const Batch& batch) {
    for (const Frame& frame : batch.frames) {
      found.append(bytes_of(&frame.index)).append(bytes_of(&frame.offset)).append(frame.payload);
      Names names;
      require(
          as_stored || !frame.payload[0] == bool(Record(names).parse(*batch.parser, frame.payload)),
          "a sample parses, or says why not");
    }
  };
  for (size_t at = 0; at < data.size(); at += size) {
    Bytes part = data.substr(at, size);
    std::vector<char> chunk(part.begin(), part.end());
    note(reader.feed(Bytes(chunk.data(), chunk.size())));
  }
  note(reader.finish());
  for (const auto& problem : reader.problems)
    found.append(problem.why).append(bytes_of(&problem.index)).append(bytes_of(&problem.offset));
  return found;
}

// The fuzzer's bytes are a recipe of blocks, and most of its headers get a right checksum.
void fuzz_tar(FuzzedDataProvider& input) {
  const size_t size = input.ConsumeIntegralInRange<size_t>(1, 2000);
  const bool as_stored = input.ConsumeBool();
  std::string stream;
  while (input.remaining_bytes() && stream.size() < 1 << 14) {
    std::string block = input.ConsumeRandomLengthString(512);
    block.resize(512);
    if (const uint8_t type = input.ConsumeIntegral<uint8_t>(); type < 200) {
      std::snprintf(&block[124], 12, "%o", input.ConsumeIntegralInRange(0u, 1100u) * (type % 3));
      if (type % 8 == 0) block.replace(124, 12, input.ConsumeBytesAsString(12)).resize(512);
      block.replace(148, 8, 8, ' ')[156] = "0000xxgLKS1257\0?"[type % 16];
      unsigned sum = 0;
      for (char byte : block) sum += uint8_t(byte);
      std::snprintf(&block[148], 8, "%o", sum);
    }
    stream += block;
  }
  stream.resize(stream.size() - std::min(stream.size(), size % 4 ? 0 : size));
  require(read_tar(stream, size, as_stored) == read_tar(stream, stream.size() + 1, as_stored),
          "chunking changes nothing");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::string target = std::getenv("FUZZ_TARGET") ? std::getenv("FUZZ_TARGET") : "";
  FuzzedDataProvider input(data, size);
  if (target == "framing") {
    fuzz_framing(input);
  } else if (target == "tar") {
    fuzz_tar(input);
  } else if (target == "wire") {
    fuzz_wire(bytes_of(data, size));
  } else if (target == "message") {
    fuzz_message(bytes_of(data, size));
  } else {
    require(target == "recordio", "FUZZ_TARGET is framing, wire, message, recordio or tar");
    fuzz_recordio(bytes_of(data, size));
  }
  return 0;
}
