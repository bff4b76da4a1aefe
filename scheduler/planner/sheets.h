#pragma once

#include <string>
#include <vector>

#include "scheduler/planner/plan.h"
#include "support/json_writer.h"

// A plan as tables, from which the terminal, JSON, CSV and the report are all written.
namespace rbc::planner {

struct Cell {
  /// For programs: the JSON member and the CSV column. Empty if it is only for people.
  std::string key;
  Json value;
  /// For people. An empty heading hides the cell, and so does an empty text in every row.
  std::string heading;
  std::string text;
  bool is_prose = false;
};

using Row = std::vector<Cell>;

struct Sheet {
  std::string key;
  std::string title;
  /// All have the same cells.
  std::vector<Row> rows;
  /// What people see instead, if that differs.
  std::vector<Row> summary;
  /// People see a column for each row.
  bool turned = false;
};

/// The keys of the sheets, in their order.
std::vector<std::string> sheet_keys();
/// A sheet whose question was not asked has no rows.
std::vector<Sheet> sheets_of(const Plan& plan, const Outlook& outlook);

/// A sheet as people see it; the first row holds the headings.
struct Grid {
  std::vector<std::vector<std::string>> rows;
  std::vector<bool> is_prose;
};
Grid grid_of(const Sheet& sheet);

}  // namespace rbc::planner
