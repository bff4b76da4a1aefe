#pragma once

#include <string>

#include "scheduler/planner/plan.h"

// docs/planning.md lists the tables.
namespace rbc::planner {

std::string to_text(const Plan& plan);
/// One line.
std::string to_json(const Plan& plan);
/// One of sheet_keys(). Throws std::invalid_argument if the plan has nothing for it.
std::string to_csv(const Plan& plan, const std::string& table);
/// One page that needs no other file and runs no script.
std::string to_html(const Plan& plan);

}  // namespace rbc::planner
