// Tables and paragraphs, and their layout in a terminal. Text is given as it is, and escaped here.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace warmstone {

// Every row has a cell for each heading.
struct ReportTable {
  struct Row {
    std::vector<std::string> cells;
    std::string config;         // Whose row it is, if it is one side's.
    bool starts_group = false;  // The rows of a group are compared with each other.
  };

  std::vector<std::string> headings;
  size_t text_columns = 0;  // These come first, and the figures after them.
  std::vector<Row> rows;
  std::vector<std::string> notes;
};

// Whole lines, in aligned columns, and then the notes.
std::string LayOutTable(const ReportTable& table);
// Whole lines, of which the later hang under the end of `lead`.
std::string Paragraph(const std::string& lead, const std::string& words);

}  // namespace warmstone
