#include "daemon/authority/writer.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "support/log.h"

namespace rbc::authority {
namespace {

constexpr std::size_t kMaxWaiting = 4096;
constexpr std::size_t kMaxGroup = 128;

/// A change that fails by itself does not take its group along. One that loses the transaction, as
/// on a full disk, throws.
std::optional<Failure> attempt(const Writer::Change& change, Store& store) {
  Database& database = store.database();
  std::optional<Failure> failure;
  database.run("SAVEPOINT change");
  try {
    change.apply(store);
  } catch (const std::exception& error) {
    if (!database.in_transaction()) throw;
    database.run("ROLLBACK TO change");
    failure = Failure{error.what()};
  }
  database.run("RELEASE change");
  return failure;
}

}  // namespace

Failure Failure::busy() { return {"the authority is too busy or is stopping; try again"}; }

Writer::Writer(const std::string& path, const Keyring& keyring)
    : store_(path, Database::Access::kWrite, keyring), thread_([this] { run(); }) {}

void Writer::post(Change change) {
  if (!changes_.post(change, kMaxWaiting)) change.done(Failure::busy());
}

void Writer::finish() {
  changes_.close();
  if (thread_.joinable()) thread_.join();
}

void Writer::run() {
  while (auto changes = changes_.take(kMaxGroup)) {
    for (auto first = changes->begin(); first != changes->end();) {
      const auto last =
          first->alone ? first + 1 : std::find_if(first, changes->end(), [](const Change& change) {
            return change.alone;
          });
      commit({first, last});
      first = last;
    }
  }
}

void Writer::commit(std::span<Change> changes) {
  Database& database = store_.database();
  std::vector<std::optional<Failure>> failures;
  try {
    if (database.in_transaction()) database.run("ROLLBACK");  // What a failed commit left open.
    if (changes[0].alone) {
      changes[0].apply(store_);
      failures.emplace_back();
    } else {
      database.run("BEGIN IMMEDIATE");
      for (const Change& change : changes) failures.push_back(attempt(change, store_));
      database.run("COMMIT");
      if (std::exchange(failing_, false)) log::info("the store can be written again");
    }
  } catch (const std::exception& error) {
    failures.assign(changes.size(), Failure{error.what()});
    if (!changes[0].alone && !std::exchange(failing_, true)) {
      log::error("cannot write to the store", {{"cause", error.what()}});
    }
  }
  for (std::size_t i = 0; i < changes.size(); ++i) changes[i].done(failures[i]);
}

}  // namespace rbc::authority
