// The Python face of pairing.h and comparer.h. src/recordgate/_native.pyi documents it.
#include "bindings.h"
#include "comparer.h"

namespace pybind11::detail {
RECORDGATE_TO_PYTHON(Change::Arrays,
                     pybind11::make_tuple(v.error, v.at, v.dtype, v.control, v.candidate));
RECORDGATE_TO_PYTHON(Glimpse, pybind11::make_tuple(name_of(v.type), v.size, v.digest, v.numbers));
}  // namespace pybind11::detail

namespace recordgate {
namespace {

void measure_arrays(Measure& measure, const py::buffer& control, const py::buffer& candidate,
                    const Tolerance& tolerance) {
  py::buffer_info a = control.request(), b = candidate.request();
  if (a.shape != b.shape || a.format != b.format || (a.size > 1 && a.strides != b.strides))
    throw py::value_error("expected two arrays of one size, layout and type");
  with_array<uint8_t, uint16_t, uint64_t, int64_t, float, double>(a, [&](auto before) {
    measure_into(measure, before, decltype(before){view(b).data(), before.size}, tolerance);
  });
}

}  // namespace

void bind_diffing(py::module_& m) {
  py::class_<Tolerance, std::shared_ptr<Tolerance>>(m, "Tolerance")
      .def(py::init<std::optional<double>, std::optional<double>, double, double, bool, bool, bool,
                    double, double, bool, bool, std::shared_ptr<Tolerance>>(),
           py::kw_only(), "rtol"_a, "atol"_a, "integer_atol"_a, "max_differing_fraction"_a,
           "ignore"_a, "encoded"_a, "rescales"_a, "scale"_a, "offset"_a, "flatten"_a, "as_stored"_a,
           "otherwise"_a);

  py::class_<Measure>(m, "Measure")
      .def(py::init<>())
      .def("add", &measure_arrays, "control"_a, "candidate"_a, "tolerance"_a)
      .def("exceeds", &Measure::exceeds, "tolerance"_a)
      .def_readwrite("elements", &Measure::elements)
      .def_readwrite("differing", &Measure::differing)
      .def_readonly("max_abs", &Measure::max_abs)
      .def_readonly("max_rel", &Measure::max_rel)
      .def_readonly("worst", &Measure::worst)
      .def_readonly("is_spoiled", &Measure::is_spoiled)
      .def_property_readonly("worst_values",
                             [](const Measure& x) { return std::pair(x.control, x.candidate); });

  py::class_<Ledger>(m, "Ledger")
      .def(py::init<Ledger::Lookup, const Strings&, bool>(), "budget_of"_a, "keys"_a,
           "takes_marks"_a)
      .def_readonly("extra", &Ledger::extra)
      .def("marks", [](const Ledger& ledger) {
        py::list out;
        for (const auto& [fault, entry] : ledger.entries) {
          for (auto [split, sum] : entry.marks)
            out.append(py::make_tuple(fault.first, entry.feature, split, sum));
        }
        return out;
      });

  py::class_<PairCollector, Visitor>(m, "PairCollector")
      .def(init_visitor<PairCollector, const Strings&, const Strings&, bool, bool,
                        Tolerances::Lookup, Ledger*>(),
           "scan"_a, "id"_a, "group"_a, "by_id"_a, "logical"_a, "tolerances"_a, "ledger"_a,
           py::keep_alive<1, 2>(), py::keep_alive<1, 8>())
      .def("count_non_finite", [](PairCollector& k) { k.non_finite.emplace(); })
      .def("non_finite",
           [](const PairCollector& k) {
             py::list out;
             for (auto [key, count] : k.non_finite.value_or(std::map<Key, uint64_t>()))
               out.append(py::make_tuple(name(k.names, key), count));
             return out;
           })
      .def("describe_all", [](PairCollector& k) { k.hits.describes_all = true; })
      .def("take_hits", [](PairCollector& k) { return k.full = false, take_hits(k.hits, k.names); })
      .def("take_rows", [](PairCollector& k) { return take_bytes(k.rows); })
      .def_property_readonly("row_count", [](const PairCollector& k) { return k.rows.size(); })
      .def("sums",
           [](const PairCollector& k) {
             py::list out;
             for (Key key = 0; key < k.sums.size(); ++key) {
               if (__uint128_t sum = k.sums[key])
                 out.append(py::make_tuple(name(k.names, key), uint64_t(sum), uint64_t(sum >> 64)));
             }
             return out;
           })
      .def("census", [](const PairCollector& k) {
        py::list out;
        for (Key key = 0; key < k.census.size(); ++key) {
          for (size_t kind = 0; kind < 4; ++kind) {
            if (!k.census[key][kind]) continue;
            out.append(
                py::make_tuple(name(k.names, key), name_of(Kind(kind)), k.census[key][kind]));
          }
        }
        return out;
      });

  m.def("deal_pair_rows", &deal<PairRow>, "rows"_a, "first_location"_a, "split_number"_a,
        "buckets"_a, Unlocked());

  py::class_<PairJoin>(m, "PairJoin")
      .def(py::init([](const py::buffer& buffer, int index_bits, bool by_id, bool fetches_equal,
                       CaseLog::Sink log, Ledger* ledger) {
             auto [rows, count] = items<PairRow>(buffer);
             py::gil_scoped_release unlocked;
             return PairJoin(rows, count, index_bits, by_id, fetches_equal, log, ledger);
           }),
           "rows"_a, "index_bits"_a, "by_id"_a, "fetches_equal"_a, "log"_a, "ledger"_a,
           py::keep_alive<1, 2>())
      .def("take_requests", &PairJoin::take_requests, Unlocked())
      .def(
          "duplicates", [](const PairJoin& j, bool candidate) { return j.duplicates[candidate]; },
          "candidate"_a)
      .def(
          "unpaired", [](const PairJoin& j, bool candidate) { return j.unpaired[candidate]; },
          "candidate"_a)
      .def_readonly("is_one_to_one", &PairJoin::is_one_to_one)
      .def_readonly("moved", &PairJoin::moved)
      .def_readonly("pairs", &PairJoin::pairs);

  py::class_<Fetcher>(m, "Fetcher")
      .def(py::init([](const py::buffer& buffer, uint64_t first_location, const py::bytes& file) {
             auto [requests, count] = items<Request>(buffer);
             std::string file_name(file);
             py::gil_scoped_release unlocked;
             return Fetcher(requests, count, first_location, file_name);
           }),
           "requests"_a, "first_location"_a, "file"_a, py::keep_alive<1, 2>())
      .def("keep_only", &Fetcher::keep_only, "names"_a)
      .def("add", &Fetcher::add, "batch"_a, Unlocked())
      .def("take", &Fetcher::take)
      .def_property_readonly("done", &Fetcher::done)
      .def_readonly("held", &Fetcher::held);

  py::class_<Comparer>(m, "Comparer")
      .def(py::init([](const Strings& id, const Strings& group, Tolerances::Lookup tolerances,
                       bool describes_all, bool compares_equal, bool takes_glimpses,
                       Ledger* ledger) {
             return new Comparer(id, group, tolerances,
                                 {describes_all, compares_equal, takes_glimpses, ledger});
           }),
           "id"_a, "group"_a, "tolerances"_a, py::kw_only(), "describes_all"_a, "compares_equal"_a,
           "takes_glimpses"_a, "ledger"_a, py::keep_alive<1, 8>())
      .def(
          "rename", [](Comparer& c, Bytes old, Bytes name) { c.sides[0].record.rename(old, name); },
          "old"_a, "name"_a)
      .def("renamed", [](const Comparer& c) { return renamed(c.sides[0].record); })
      .def("pair_in_order", &Comparer::pair_in_order, "control"_a, "candidate"_a, Unlocked())
      .def("add_surplus", &Comparer::add_surplus, "batch"_a, "candidate"_a, "partner_frames"_a,
           Unlocked())
      .def(
          "load_fetched",
          [](Comparer& c, const py::buffer& pieces) {
            py::buffer_info info = pieces.request();
            py::gil_scoped_release unlocked;
            c.load_fetched(view(info));
          },
          "pieces"_a, py::keep_alive<1, 2>())
      .def("compare_only", &Comparer::compare_only, "changed"_a)
      .def("compare_fetched", &Comparer::compare_fetched, Unlocked())
      .def("take_hits", [](Comparer& c) { return take_hits(c.hits, c.names); })
      .def(
          "take_side_hits",
          [](Comparer& c, bool candidate) { return take_hits(c.sides[candidate].hits, c.names); },
          "candidate"_a)
      .def("changes",
           [](const Comparer& c) {
             py::dict out;
             for (const auto& [key, x] : c.changes) {
               out[name(c.names, key)] = py::make_tuple(x.elements, x.differing, x.max_abs,
                                                        x.max_rel, x.worst, x.pictures);
             }
             return out;
           })
      .def("take_encoded",
           [](Comparer& c) {
             py::list out;
             for (const EncodedPair& p : std::exchange(c.encoded, {})) {
               out.append(py::make_tuple(name(c.names, p.key), is_list(p.key), p.control_place,
                                         p.candidate_place, p.control, p.candidate,
                                         std::tie(p.pair, p.mark, p.budgets)));
             }
             return out;
           })
      .def("needed",
           [](const Comparer& c) {
             py::list out;
             for (Key key : c.needed) out.append(name(c.names, key));
             return out;
           })
      .def("spoiled",
           [](const Comparer& c) {
             py::list out;
             for (Key key : c.spoiled) out.append(name(c.names, key));
             return out;
           })
      .def("added",
           [](const Comparer& c) {
             py::list out;
             for (auto [key, x] : c.added)
               out.append(py::make_tuple(name(c.names, key), x[0], x[1]));
             return out;
           })
      .def("overlaps",
           [](const Comparer& c) {
             py::list out;
             for (const auto& [key, overlap] : c.overlaps)
               out.append(py::make_tuple(name(c.names, key), overlap.counts));
             return out;
           })
      .def("glimpses",
           [](const Comparer& c) {
             py::list out;
             for (const auto& [about, kept] : c.glimpses)
               out.append(py::make_tuple(about.first, name(c.names, about.second), kept,
                                         c.ranks.at(about)));
             return out;
           })
      .def("held",
           [](const Comparer& c) {
             py::list out;
             for (Key key = 0; key < c.held.size(); ++key) {
               auto [control, candidate] = c.held[key];
               if (control || candidate)
                 out.append(py::make_tuple(name(c.names, key), control, candidate));
             }
             return out;
           })
      .def_readonly("pairs", &Comparer::pairs);

  m.def("rank_of", &rank_of, "index"_a);
  m.attr("MAX_OVERLAP_HASHES") = kMostOverlapHashes;
  m.attr("MAX_GLIMPSES") = kMostGlimpses;
  m.attr("GLIMPSE_NUMBERS") = kGlimpseNumbers;
}

}  // namespace recordgate
