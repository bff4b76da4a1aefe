#include <algorithm>

#include "scheduler/planner/chart.h"
#include "scheduler/planner/figures.h"
#include "scheduler/planner/output.h"
#include "scheduler/planner/pool_model.h"
#include "scheduler/planner/sheets.h"
#include "scheduler/planner/wording.h"
#include "support/units.h"

namespace rbc::planner {
namespace {

constexpr const char* kHead = R"(<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1c2127; --soft: #59636e; --rule: #d8dee4; --page: #fff; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6edf3; --soft: #9ba6b2; --rule: #363d46; --page: #11151a; }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page);
       max-width: 56rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { margin-bottom: 0; } h2 { margin-top: 2.5rem; border-bottom: 1px solid var(--rule); }
h3 { font-size: 1rem; margin: 1.8rem 0 .4rem; }
.soft, figcaption { color: var(--soft); } figure { margin: 0; } figcaption { font-size: 13px; }
.findings { border-left: 4px solid #2f7ed8; padding: .2rem 1rem; list-style: none; }
.scroll { overflow-x: auto; } table { border-collapse: collapse; font-size: 14px; }
th, td { padding: .2rem .7rem; border-bottom: 1px solid var(--rule); text-align: right;
         font-variant-numeric: tabular-nums; }
td { white-space: pre; } .prose { text-align: left; } .prose:last-child { white-space: normal; }
svg { width: 100%; } text { font-size: 12px; fill: var(--soft); }
.middle { text-anchor: middle; } .end { text-anchor: end; }
.grid { stroke: var(--rule); } .mark { stroke: var(--ink); stroke-dasharray: 2 3; }
.line { fill: none; stroke: var(--c); stroke-width: 2; } circle { fill: var(--c); }
.dashed .line { stroke-dasharray: 6 4; } .dashed circle { fill: var(--page); stroke: var(--c); }
.legend { display: flex; flex-wrap: wrap; gap: 0 1.4rem; list-style: none; padding: 0; margin: 0;
          font-size: 13px; }
.legend li::before { content: ""; display: inline-block; width: 1.6rem; margin-right: .4rem;
                     vertical-align: middle; border-top: 2px solid var(--c); }
.legend .dashed::before { border-top-style: dashed; }
.c0 { --c: #2f7ed8; } .c1 { --c: #e07b00; } .c2 { --c: #12a071; }
.c3 { --c: #c4508f; } .c4 { --c: #8a6fd1; } .c5 { --c: #8c8c3a; }
</style>
)";

std::string deadline_label(Duration deadline) { return "T = " + format_duration(deadline); }

/// Adds the series of the whole pool, and dashed those with the biggest worker lost.
void add_both(const Plan& plan, Chart& chart,
              std::vector<Series> (*series_of)(const Scenario&, const Outlook&)) {
  chart.series = series_of(plan.scenario, plan.whole);
  if (!plan.biggest_worker_lost) return;
  for (Series& series : series_of(plan.scenario, *plan.biggest_worker_lost)) {
    series.name += ", biggest worker lost";
    series.dashed = true;
    chart.series.push_back(std::move(series));
  }
}

std::vector<Series> misses(const Scenario& /*scenario*/, const Outlook& outlook) {
  std::vector<Series> all;
  for (const Answers& answers : outlook.answers) {
    Series series{deadline_label(answers.deadline), static_cast<int>(all.size())};
    for (const LoadPoint& point : answers.load.value_or(LoadSweep{}).curve) {
      series.points.push_back({point.arrival_rate, 1 - point.authenticated});
    }
    all.push_back(std::move(series));
  }
  return all;
}

Chart load_chart(const Plan& plan) {
  const double allowed = 1 - plan.scenario.target;
  Chart chart{.title = "Misses against load",
              .caption =
                  "Genuine devices that are not authenticated, for noise or for a slow pool. "
                  "Shares below 0.01% are drawn at 0.01%.",
              .x = {"Arrivals", format_rate},
              .y = {.title = "Not authenticated", .format = format_share, .floor = 1e-4},
              .x_marks = {{plan.scenario.workload.mean_rate(), "this workload"}},
              .y_marks = {{allowed, format_share(allowed) + " allowed"}}};
  add_both(plan, chart, misses);
  return chart;
}

Chart distance_chart(const Plan& plan) {
  Chart chart{.title = "Time against distance",
              .caption = "One search in shell order on the idle pool.",
              .x = {"Distance", format_amount, true},
              .y = {"Search time", format_seconds}};
  int colour = 0;
  for (const SearchTimes& times : plan.whole.search_times) {
    Series average{times.scheme + ", average case", colour};
    Series worst{times.scheme + ", worst case", colour++, true};
    for (std::size_t distance = 0; distance < times.average.size(); ++distance) {
      average.points.push_back({static_cast<double>(distance), times.average[distance].seconds});
      worst.points.push_back({static_cast<double>(distance), times.worst[distance].seconds});
    }
    chart.series.insert(chart.series.end(), {average, worst});
  }
  for (const Duration deadline : plan.scenario.deadlines) {
    chart.y_marks.push_back({to_seconds(deadline), deadline_label(deadline)});
  }
  return chart;
}

std::vector<Series> sizes(const Scenario& scenario, const Outlook& outlook) {
  std::vector<Series> all;
  const std::size_t requirements = outlook.answers.front().sizings.size();
  for (std::size_t requirement = 0; requirement < requirements; ++requirement) {
    std::string suffix = ", " + outlook.answers.front().sizings[requirement].requirement;
    std::ranges::replace(suffix, '_', ' ');
    for (std::size_t group = 0; group < scenario.groups.size(); ++group) {
      Series series{scenario.groups[group].name + (requirements > 1 ? suffix : ""),
                    static_cast<int>(all.size())};
      for (const Answers& answers : outlook.answers) {
        const std::optional<Counts>& counts = answers.sizings[requirement].options[group].counts;
        if (!counts) continue;
        series.points.push_back(
            {to_seconds(answers.deadline), static_cast<double>(workers_in(*counts))});
      }
      all.push_back(std::move(series));
    }
  }
  return all;
}

Chart size_chart(const Plan& plan) {
  Chart chart{.title = "Pool size against T",
              .caption = "The fewest workers of each kind alone that are enough.",
              .x = {"T", format_seconds},
              .y = {.title = "Workers", .format = format_amount, .floor = 1}};
  for (const Duration deadline : plan.scenario.deadlines) {
    chart.x.ticks.push_back(to_seconds(deadline));
  }
  add_both(plan, chart, sizes);
  return chart;
}

std::string to_html(const Sheet& sheet) {
  const Grid grid = grid_of(sheet);
  std::string rows;
  for (const std::vector<std::string>& row : grid.rows) {
    std::string cells;
    for (std::size_t column = 0; column < row.size(); ++column) {
      cells += element(rows.empty() ? "th" : "td", escape_html(row[column]),
                       grid.is_prose[column] ? R"( class="prose")" : "");
    }
    rows += element("tr", cells);
  }
  if (rows.empty()) return "";
  return element("h3", escape_html(sheet.title)) +
         element("div", element("table", rows), R"( class="scroll")");
}

std::string list_of(const std::vector<std::string>& sentences, const std::string& style) {
  std::string items;
  for (const std::string& sentence : sentences) items += element("li", escape_html(sentence));
  return element("ul", items, " class=\"" + style + "\"");
}

std::string tables_of(const Plan& plan, const Outlook& outlook) {
  std::string html;
  for (const Sheet& sheet : sheets_of(plan, outlook)) html += to_html(sheet);
  return html;
}

}  // namespace

std::string to_html(const Plan& plan) {
  const Scenario& scenario = plan.scenario;
  const std::string name = escape_html(scenario.name);
  const std::string subject = "Simulated capacity plan for " +
                              describe(scenario, plan.whole.counts) + ": " +
                              describe(scenario.workload) + ".";
  std::string body = element("h1", name) + element("p", escape_html(subject), R"( class="soft")") +
                     list_of(findings_of(plan, plan.whole), "findings") +
                     to_html(load_chart(plan)) + to_html(distance_chart(plan)) +
                     to_html(size_chart(plan)) + element("h2", "With every worker") +
                     tables_of(plan, plan.whole);
  if (const auto& outlook = plan.biggest_worker_lost) {
    body += element("h2", escape_html(loss_title(plan))) +
            list_of(findings_of(plan, *outlook), "findings") + tables_of(plan, *outlook);
  }
  body += element("h2", "Notes") + list_of(notes_of(plan), "soft");
  return "<!doctype html>\n" +
         element("html", element("head", kHead + element("title", name)) + element("body", body),
                 R"( lang="en")");
}

}  // namespace rbc::planner
