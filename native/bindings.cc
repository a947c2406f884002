// The Python face of the scanner. src/recordgate/_native.pyi documents it.
//
// Calls that do a batch of work release the GIL, and results cross as plain tuples.
#include "bindings.h"

#include "checker.h"
#include "columns.h"
#include "key_join.h"
#include "profiler.h"
#include "surveyor.h"

namespace pybind11::detail {

RECORDGATE_TO_PYTHON(Encoded, pybind11::make_tuple(v.rule, v.place, v.values, v.shape));

template <>
struct type_caster<Storage> {
  PYBIND11_TYPE_CASTER(Storage, const_name("Storage"));
  bool load(handle given, bool) {
    std::tie(value.type, value.sparse, value.shape) =
        given.cast<std::tuple<std::string, bool, std::vector<uint64_t>>>();
    return true;
  }
};

}  // namespace pybind11::detail

namespace {

py::tuple take_columns(ColumnGatherer& gatherer) {
  Gathered gathered = gatherer.take();
  py::list features, pools;
  for (Gathered::Feature& f : std::exchange(gathered.features, {})) {
    py::dict by_type;
    for (Column& c : f.columns) {
      by_type[name_of(c.type)] = py::make_tuple(std::move(c.values), std::move(c.string_ends),
                                                std::move(c.offsets), std::move(c.held));
    }
    auto parts = py::make_tuple(by_type, f.broken, std::move(f.nested), std::move(f.inner_lengths));
    if (f.is_pool) {
      pools.append(py::make_tuple(f.key, std::move(f.members), parts));
    } else {
      features.append(py::make_tuple(name(gatherer.names, f.key), is_list(f.key), parts));
    }
  }
  return py::make_tuple(std::move(gathered), features, pools);
}

py::list take_failures(std::vector<std::tuple<uint64_t, Code, Key>>& failures, const Names& names) {
  py::list out;
  for (auto [index, code, key] : std::exchange(failures, {}))
    out.append(py::make_tuple(index, code, name(names, key)));
  return out;
}

void bind_scan(py::module_& m) {
  py::class_<Visitor>(m, "Visitor");

  py::class_<Scan>(m, "Scan")
      .def(py::init([](const RuleSet* rules) { return rules ? new Scan(rules->names) : new Scan; }),
           "rules"_a = py::none(), py::keep_alive<1, 2>())
      .def("feed", &Scan::feed, "batch"_a, "visitors"_a, Unlocked())
      .def("feed_until_full", &Scan::feed_until_full, "batch"_a, "visitors"_a, "at"_a, Unlocked())
      .def(
          "rename", [](Scan& scan, Bytes old, Bytes name) { scan.record.rename(old, name); },
          "old"_a, "name"_a)
      .def("renamed", [](const Scan& scan) { return renamed(scan.record); });

  py::class_<Buffer>(m, "Buffer", py::buffer_protocol()).def_buffer([](Buffer& b) {
    return py::buffer_info(reinterpret_cast<const uint8_t*>(b.data()), ssize_t(b.size()));
  });

  py::class_<Gathered>(m, "Gathered")
      .def_readonly("indexes", &Gathered::indexes)
      .def("place", &Gathered::place, "row"_a);

  py::class_<ColumnGatherer, Visitor>(m, "ColumnGatherer")
      .def(init_visitor<ColumnGatherer, ColumnGatherer::Wanted, const Checker*, const Strings&,
                        ColumnGatherer::PoolOf>(),
           "scan"_a, "wanted"_a, "checker"_a = py::none(), "id"_a = Strings(),
           "pool_of"_a = py::none(), py::keep_alive<1, 2>(), py::keep_alive<1, 4>())
      .def_readonly("full", &ColumnGatherer::full)
      .def(
          "name",
          [](const ColumnGatherer& g, Key key) {
            if (key >= g.names.key_count()) throw py::index_error();
            return name(g.names, key);
          },
          "key"_a)
      .def("take", &take_columns);

  py::class_<Surveyor, Visitor>(m, "Surveyor")
      .def(init_visitor<Surveyor, bool, bool>(), "scan"_a, "counts_layouts"_a,
           "samples_values"_a = false, py::keep_alive<1, 2>())
      .def_readonly("records", &Surveyor::records)
      .def("share_hashes", &Surveyor::share_hashes, "keys"_a, py::keep_alive<1, 2>())
      .def("facts",
           [](const Surveyor& s) {
             py::dict out;
             for (Key key = 0; key < s.facts.size(); ++key) {
               const auto& [kinds, floats, finite, media, long_strings, long_lists, values, size] =
                   s.facts[key];
               if (kinds == Facts().kinds) continue;
               out[py::make_tuple(is_list(key), name(s.names, key))] =
                   py::make_tuple(kinds[0], kinds[1], kinds[2], kinds[3], floats, finite, media[0],
                                  media[1], media[2], long_strings, long_lists, values, size);
             }
             return out;
           })
      .def("samples",
           [](const Surveyor& s) {
             py::dict out;
             for (Key key = 0; key < s.samples.size(); ++key) {
               const std::vector<uint64_t>& least = s.samples[key].least;
               if (least.empty()) continue;
               out[py::make_tuple(is_list(key), name(s.names, key))] =
                   py::bytes(bytes_of(least.data(), least.size()));
             }
             return out;
           })
      .def("layouts", [](const Surveyor& s) {
        py::list out;
        for (const auto& [layout, count] : s.layouts) {
          const auto& [key, type, sparse, shape] = layout;
          out.append(py::make_tuple(name(s.names, key), name_of(type), sparse, shape, count));
        }
        return out;
      });

  m.def(
      "merge_samples",
      [](Bytes ours, Bytes theirs) {
        ValueSample sample;
        for (Array<uint64_t> least : {array_of<uint64_t>(ours), array_of<uint64_t>(theirs)}) {
          for (size_t i = 0; i < std::min(least.size, ValueSample::kSlots); ++i)
            sample.add(i, least[i]);
        }
        return py::bytes(bytes_of(sample.least.data(), sample.least.size()));
      },
      "ours"_a, "theirs"_a);

  m.def("is_any_image", [](Bytes value) { return media_of(value) == Media::kImage; }, "value"_a);

  py::class_<Profiler, Visitor>(m, "Profiler")
      .def(init_visitor<Profiler>(), "scan"_a, py::keep_alive<1, 2>())
      .def_readonly("records", &Profiler::records)
      .def("profiles", [](const Profiler& profiler) {
        py::list out;
        for (Key key = 0; key < profiler.profiles.size(); ++key) {
          const Profile& p = profiler.profiles[key];
          if (!p.records) continue;
          out.append(py::make_tuple(name(profiler.names, key), is_list(key), p.records, p.kinds,
                                    p.lengths, p.non_finite, p.least, p.greatest,
                                    p.varies ? py::object(py::none()) : py::int_(p.first.low)));
        }
        return out;
      });
}

Rule to_rule(const py::dict& settings) {
  Rule rule;
  rule.each_field([&](const char* name, auto& field) {
    if (settings.contains(name)) field = settings[name].cast<std::decay_t<decltype(field)>>();
  });
  return rule;
}

void bind_rules(py::module_& m) {
  py::class_<RuleSet>(m, "RuleSet")
      .def(py::init([](const std::vector<py::dict>& settings, bool allow_unexpected,
                       const std::vector<Strings>& same_length, Strings id, Strings group,
                       bool takes_census) {
             std::vector<Rule> rules;
             for (const py::dict& one : settings) rules.push_back(to_rule(one));
             return new RuleSet(rules, allow_unexpected, same_length, id, group, takes_census);
           }),
           "rules"_a, "allow_unexpected"_a, "same_length"_a, "id"_a, "group"_a, "takes_census"_a)
      .def_readwrite("refuses_empty_records", &RuleSet::refuses_empty_records)
      .def_readwrite("finite_by_default", &RuleSet::finite_by_default);

  m.def(
      "first_non_finite",
      [](const py::buffer& numbers) {
        size_t at = 0;
        with_array<float, double>(numbers.request(), [&](auto a) { at = first_non_finite(a); });
        return at;
      },
      "numbers"_a);
  m.def(
      "first_outside",
      [](const py::buffer& numbers, Bound min, Bound max, bool is_unsigned, bool allows_nan) {
        size_t at = 0;
        with_array<int64_t, float, double>(numbers.request(), [&](auto a) {
          at = Range(min, max, is_unsigned, allows_nan).first_outside(a);
        });
        return at;
      },
      "numbers"_a, "min"_a, "max"_a, "is_unsigned"_a, "allows_nan"_a);
  m.def(
      "image_shape",
      [](Bytes value) {
        const ImageHeader header = image_header(value);
        return std::tuple(header.height, header.width, header.channels);
      },
      "value"_a);
  m.def("image_format", [](Bytes value) { return image_format(value); }, "value"_a);
  m.def(
      "count_distinct",
      [](const py::buffer& numbers, const py::buffer& offsets) {
        const py::buffer_info values = numbers.request(), ends = offsets.request();
        py::gil_scoped_release unlocked;
        return count_distinct(array_of<uint64_t>(view(values)), array_of<uint64_t>(view(ends)));
      },
      "numbers"_a, "offsets"_a);
}

Blob hash_ranges(const py::buffer& data, const py::buffer& starts, const py::buffer& ends) {
  const py::buffer_info held[] = {data.request(), starts.request(), ends.request()};
  py::gil_scoped_release unlocked;
  Array<uint64_t> from = array_of<uint64_t>(view(held[1])), to = array_of<uint64_t>(view(held[2]));
  std::vector<Hash> hashes(std::min(from.size, to.size));
  for (size_t i = 0; i < hashes.size(); ++i)
    hashes[i] = hash128(view(held[0]).substr(from[i], to[i] - from[i]));
  return take_bytes(hashes);
}

void bind_validation(py::module_& m) {
  py::class_<Checker, Visitor>(m, "Checker")
      .def(init_visitor<Checker, const RuleSet&, const std::optional<std::string>&, bool,
                        Checker::Tolerates>(),
           "scan"_a, "rules"_a, "split"_a, "explain"_a, "tolerates"_a = py::none(),
           py::keep_alive<1, 2>())
      .def("describe_all", [](Checker& c) { c.hits.describes_all = true; })
      .def("take_hits", [](Checker& c) { return take_hits(c.hits, c.names); })
      .def("take_encoded", [](Checker& c) { return std::exchange(c.encoded, {}); })
      .def("take_failures",
           [](Checker& c) { return c.full = false, take_failures(c.failures, c.names); })
      .def("take_sampled", [](Checker& c) { return take_failures(c.sampled, c.names); })
      .def("census",
           [](const Checker& c) {
             py::list out;
             for (Key key = 0; key < c.census.size(); ++key) {
               if (!c.census[key]) continue;
               out.append(py::make_tuple(name(c.names, key), is_list(key), c.census[key]));
             }
             return out;
           })
      .def_readonly("all_zero_rows", &Checker::all_zero_rows);

  py::class_<KeyCollector, Visitor>(m, "KeyCollector")
      .def(init_visitor<KeyCollector, const Strings&, const Strings&, std::optional<uint16_t>>(),
           "scan"_a, "id"_a, "group"_a, "content"_a = py::none(), py::keep_alive<1, 2>())
      .def("leave_out", &KeyCollector::leave_out, "keys"_a)
      .def(
          "drop",
          [](KeyCollector& c, const std::unordered_set<uint64_t>& indexes) {
            auto dropped = [&](const KeyRow& row) { return indexes.count(row.location); };
            c.rows.erase(std::remove_if(c.rows.begin(), c.rows.end(), dropped), c.rows.end());
          },
          "indexes"_a, Unlocked())
      .def(
          "compact",
          [](KeyCollector& c) {
            std::map<uint16_t, Cases> dropped;
            compact(c.rows, dropped);
            return std::pair(dropped[kId].counts[0], dropped[kUniqueContent].counts[0]);
          },
          Unlocked())
      .def("take_rows", [](KeyCollector& c) { return take_bytes(c.rows); })
      .def_property_readonly("row_count", [](const KeyCollector& c) { return c.rows.size(); });

  m.def("deal_key_rows", &deal<KeyRow>, "rows"_a, "first_location"_a, "split_number"_a, "buckets"_a,
        Unlocked());

  m.def("hash_ranges", &hash_ranges, "data"_a, "starts"_a, "ends"_a);

  py::class_<KeyJoin>(m, "KeyJoin")
      .def(py::init<bool, CaseLog::Sink>(), "keep_all"_a, "log"_a = py::none())
      .def("log_repeats", &KeyJoin::log_repeats, "piece"_a, Unlocked())
      .def("add", &KeyJoin::add, "piece"_a, Unlocked())
      .def("finish", &KeyJoin::finish, "by_size"_a = std::vector<uint32_t>(), Unlocked())
      .def_readwrite("logs_every_leak", &KeyJoin::logs_every_leak)
      .def_readonly("twins", &KeyJoin::twins)
      .def_readonly("leaking", &KeyJoin::leaking)
      .def_readonly("duplicates", &KeyJoin::duplicates)
      .def_readonly("leaks", &KeyJoin::leaks)
      .def_readonly("repeats", &KeyJoin::repeats);
}

}  // namespace

PYBIND11_MODULE(_native, m) {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Refusal& error) {
      py::set_error(py::module_::import("recordgate.errors").attr("RecordgateError"), error.what());
    } catch (const TooManyFindings&) {
      py::object error = py::module_::import("recordgate.limits").attr("too_many_findings")();
      py::set_error(py::type::of(error), error);
    }
  });
  m.attr("MAX_FINDINGS") = kMostFindings;
  m.attr("CONTENT") = kContent;
  m.attr("UNIQUE_CONTENT") = kUniqueContent;
  bind_reading(m);
  bind_rows(m);
  bind_rules(m);
  bind_scan(m);
  bind_validation(m);
  bind_summaries(m);
  bind_diffing(m);
}
