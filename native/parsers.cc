#include "parsers.h"

#include <array>

namespace recordgate {
namespace {

constexpr std::array kParsers = {
    Parser{"example", parse_example},
    Parser{"row", parse_row},
    Parser{"sagemaker", parse_sagemaker},
};

}  // namespace

const Parser& parser_named(Bytes name) {
  for (const Parser& parser : kParsers) {
    if (name == parser.name) return parser;
  }
  throw std::invalid_argument("no parser is named " + std::string(name));
}

uint32_t number_of(const Parser& parser) { return uint32_t(&parser - kParsers.data()); }

const Parser& parser_numbered(uint32_t number) { return kParsers.at(number); }

}  // namespace recordgate
