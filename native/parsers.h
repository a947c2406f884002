// The parsers, by name and by number.
#pragma once

#include "record.h"

namespace recordgate {

ParseError parse_example(Bytes payload, Record& record);
// An Example that may also hold doubles. Python writes it for each row of a table or a text file.
ParseError parse_row(Bytes payload, Record& record);
ParseError parse_sagemaker(Bytes payload, Record& record);

const Parser& parser_named(Bytes name);
// For records on their way through a shuffle.
uint32_t number_of(const Parser& parser);
const Parser& parser_numbered(uint32_t number);

}  // namespace recordgate
