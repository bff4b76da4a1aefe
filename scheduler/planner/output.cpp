#include "scheduler/planner/output.h"

#include <algorithm>
#include <stdexcept>

#include "scheduler/planner/pool_model.h"
#include "scheduler/planner/sheets.h"
#include "scheduler/planner/wording.h"
#include "support/table.h"
#include "support/text.h"

namespace rbc::planner {
namespace {

std::string lines_of(const std::vector<std::string>& sentences) {
  std::string text;
  for (const std::string& sentence : sentences) text += printable(sentence) + "\n";
  return text;
}

std::string to_text(const Sheet& sheet) {
  Grid grid = grid_of(sheet);
  if (grid.rows.empty()) return "";
  for (std::size_t column = 0; column < grid.is_prose.size(); ++column) {
    if (!grid.is_prose[column]) grid.rows[0][column].insert(0, ">");
  }
  Table table(grid.rows[0]);
  for (std::size_t row = 1; row < grid.rows.size(); ++row) table.add(grid.rows[row]);
  std::string text = "\n" + sheet.title + "\n";
  const std::string lines = table.text();
  for (const std::string_view line : split(lines, "\n")) text.append("  ").append(line) += '\n';
  return text;
}

Json& add_sheets(Json& object, const Plan& plan, const Outlook& outlook) {
  object.set("findings", findings_of(plan, outlook));
  for (const Sheet& sheet : sheets_of(plan, outlook)) {
    Json rows = Json::array();
    for (const Row& row : sheet.rows) {
      Json members = Json::object();
      for (const Cell& cell : row) {
        if (!cell.key.empty()) members.set(cell.key, cell.value);
      }
      rows.push(members);
    }
    object.set(sheet.key, rows);
  }
  return object;
}

std::string to_csv(const Cell& cell) {
  if (cell.value.text() == "null") return "";
  if (!cell.is_prose) return cell.value.text();
  // A spreadsheet would run text that starts like a formula.
  std::string quoted = trim(cell.text).find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char c : printable(cell.text)) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void add_csv(std::string& csv, const Plan& plan, const Outlook& outlook, const std::string& table) {
  const std::vector<Sheet> sheets = sheets_of(plan, outlook);
  for (const Row& row : std::ranges::find(sheets, table, &Sheet::key)->rows) {
    std::string header = "biggest_worker_lost";
    std::string line = &outlook == &plan.whole ? "false" : "true";
    for (const Cell& cell : row) {
      if (cell.key.empty()) continue;
      header += "," + cell.key;
      line += "," + to_csv(cell);
    }
    if (csv.empty()) csv = header + "\n";
    csv += line + "\n";
  }
}

}  // namespace

std::string to_text(const Plan& plan) {
  const Scenario& scenario = plan.scenario;
  std::string text = printable(scenario.name) + " (simulated)\n" +
                     describe(scenario, plan.whole.counts) + "; " + describe(scenario.workload) +
                     "\n\n" + lines_of(findings_of(plan, plan.whole));
  for (const Sheet& sheet : sheets_of(plan, plan.whole)) text += to_text(sheet);
  if (const auto& outlook = plan.biggest_worker_lost) {
    text += "\n== " + loss_title(plan) + " ==\n\n" + lines_of(findings_of(plan, *outlook));
    for (const Sheet& sheet : sheets_of(plan, *outlook)) {
      if (sheet.key != "pool" && sheet.key != "search_times") text += to_text(sheet);
    }
  }
  return text + "\n" + lines_of(notes_of(plan));
}

std::string to_json(const Plan& plan) {
  Json object = Json::object();
  object.set("name", plan.scenario.name)
      .set("simulated", true)
      .set("random_seed", plan.scenario.random_seed)
      .set("target", plan.scenario.target)
      .set("unreachable", plan.too_noisy ? Json(*plan.too_noisy) : Json());
  add_sheets(object, plan, plan.whole);
  if (const auto& outlook = plan.biggest_worker_lost) {
    Json lost = Json::object();
    object.set("biggest_worker_lost", add_sheets(lost, plan, *outlook));
  }
  return object.set("notes", notes_of(plan)).text() + "\n";
}

std::string to_csv(const Plan& plan, const std::string& table) {
  std::string csv;
  add_csv(csv, plan, plan.whole, table);
  if (plan.biggest_worker_lost) add_csv(csv, plan, *plan.biggest_worker_lost, table);
  if (!csv.empty()) return csv;
  throw std::invalid_argument("the table " + table +
                              " is empty: its question was not asked, or does not apply");
}

}  // namespace rbc::planner
