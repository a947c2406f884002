// The parsers, by name and by number.
#pragma once

#include "record.h"

namespace recordgate {

ParseError parse_example(Bytes payload, Record& record);
// An Example with a few more types, which stands for a record of another format. See row_writer.h.
ParseError parse_row(Bytes payload, Record& record);
ParseError parse_sagemaker(Bytes payload, Record& record);
// For a payload whose error is a bad tensor, the numbers that its finding quotes: how many values
// and keys the tensor has, the key at fault, and then its shape.
std::vector<uint64_t> bad_tensor_figures(Bytes payload);

const Parser& parser_named(Bytes name);
// For records on their way through a shuffle.
uint32_t number_of(const Parser& parser);
const Parser& parser_numbered(uint32_t number);

}  // namespace recordgate
