#include "daemon/authority/authority.h"

#include <csignal>
#include <future>
#include <limits>
#include <stdexcept>

#include "support/files.h"
#include "support/log.h"
#include "support/text.h"

namespace rbc::authority {
namespace {

using handshake::DeviceRecord;
using handshake::StoreReport;

constexpr std::size_t kMaxWaitingRequests = 4096;
/// The results of searches are bounded by the pool, and none may be dropped.
constexpr std::size_t kUnbounded = std::numeric_limits<std::size_t>::max();

void create_folder_of(const std::string& file) {
  if (const std::string folder = path_beside(file, ""); !folder.empty())
    create_private_folder(folder);
}

/// Returns the key file's path, once it and the store exist.
const std::string& prepare_files(const Settings& settings) {
  // At a limit on file size, a write should fail as on a full disk, not end the daemon.
  std::signal(SIGXFSZ, SIG_IGN);
  const bool has_store = file_exists(settings.files.store);
  if (!file_exists(settings.files.keys)) {
    if (has_store) {
      throw std::invalid_argument("the store " + settings.files.store + " needs its key file " +
                                  settings.files.keys + ", which is missing; put it back");
    }
    create_folder_of(settings.files.keys);
    Keyring::create(settings.files.keys);
  }
  if (!has_store) {
    create_folder_of(settings.files.store);
    create_private_file(settings.files.store, "");
  }
  return settings.files.keys;
}

/// Brings the results of searches to the thread that serves `tasks`.
Searcher answering_on(const std::shared_ptr<WorkQueue<std::function<void()>>>& tasks,
                      const Searcher& searcher) {
  return [tasks, searcher](const std::string& tenant, Request request,
                           const std::function<void(const Result&)>& on_result) {
    searcher(tenant, std::move(request), [tasks, on_result](const Result& result) {
      std::function<void()> task = [on_result, result] { on_result(result); };
      tasks->post(task, kUnbounded);
    });
  };
}

template <typename T, typename Work>
std::variant<T, Failure> result_of(const Work& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    return Failure{error.what()};
  }
}

void require_absolute(const std::string& path) {
  if (!path.starts_with('/') || path.find('\0') != std::string::npos) {
    throw std::invalid_argument("a backup needs an absolute path on the daemon's host");
  }
}

std::string unused_path(const std::string& stem) {
  int number = 1;
  while (file_exists(stem + std::to_string(number))) ++number;
  return stem + std::to_string(number);
}

}  // namespace

Authority::Authority(const Settings& settings, const Searcher& searcher)
    : store_path_(settings.files.store),
      keyring_(prepare_files(settings)),
      writer_(store_path_, keyring_),
      reader_(store_path_, Database::Access::kRead, keyring_),
      tasks_(std::make_shared<WorkQueue<Task>>()),
      handshakes_(settings.policy, reader_, writer_, answering_on(tasks_, searcher)),
      thread_([this] { serve(); }) {}

Authority::~Authority() {
  tasks_->close();
  thread_.join();
  writer_.finish();
  if (maintenance_.joinable()) maintenance_.join();
}

void Authority::serve() {
  Clock::time_point last_tick = Clock::now();
  while (const auto tasks = tasks_->take(kMaxWaitingRequests)) {
    for (const Task& task : *tasks) {
      try {
        task();
      } catch (const std::exception& error) {
        log::error("the authority dropped a request", {{"cause", error.what()}});
      }
    }
    // A second behind, so that a response that came in time and still waits is not too late.
    if (const Clock::time_point now = Clock::now(); now - last_tick >= std::chrono::seconds(1)) {
      handshakes_.on_time(std::exchange(last_tick, now));
    }
  }
}

template <typename T, typename Work>
void Authority::read(Reply<T> reply, Work work) {
  Task task = [reply, work = std::move(work)] { reply(result_of<T>(work)); };
  if (!tasks_->post(task, kMaxWaitingRequests)) reply(Failure::busy());
}

template <typename T, typename Work>
void Authority::write(Reply<T> reply, Work work) {
  const auto value = std::make_shared<T>();
  writer_.post({[value, work = std::move(work)](Store& store) { *value = work(store); },
                [value, reply = std::move(reply)](const std::optional<Failure>& failure) {
                  failure ? reply(*failure) : reply(std::move(*value));
                }});
}

void Authority::set_policy(Policy policy) {
  Task task = [this, policy = std::move(policy)] { handshakes_.on_policy(policy); };
  tasks_->post(task, kUnbounded);
}

void Authority::open_handshake(Caller gateway, handshake::Opening opening,
                               Reply<handshake::Offer> reply) {
  read(std::move(reply), [this, gateway = std::move(gateway), opening = std::move(opening)] {
    return handshakes_.on_opening(gateway, opening, Clock::now());
  });
}

void Authority::finish_handshake(Caller gateway, Bytes response,
                                 const Reply<handshake::Verdict>& reply) {
  Task task = [this, gateway = std::move(gateway), response = std::move(response), reply,
               received = Clock::now()] {
    handshakes_.on_response(gateway, response, received, reply);
  };
  if (!tasks_->post(task, kMaxWaitingRequests)) reply(Failure::busy());
}

void Authority::keys(Caller caller, std::string device, handshake::Page page,
                     Reply<handshake::KeyHistory> reply) {
  read(std::move(reply), [this, caller = std::move(caller), name = std::move(device), page] {
    const std::optional<StoredDevice> found = reader_.find(name);
    if (!found || (found->record.tenant != caller.tenant && !caller.is_operator)) {
      throw std::invalid_argument("no device " + quote(name) + " is enrolled");
    }
    return reader_.keys(*found, page);
  });
}

void Authority::enroll(Caller caller, handshake::Enrolment enrolment,
                       Reply<handshake::Provision> reply) {
  write(std::move(reply),
        [caller = std::move(caller), wanted = std::move(enrolment)](Store& store) {
          handshake::validate_device_name(wanted.device);
          handshake::validate(wanted.image);
          const std::optional<StoredDevice> earlier = store.find(wanted.device);
          if (earlier && !wanted.replace) {
            throw std::invalid_argument(
                "device " + quote(wanted.device) + " is already enrolled" +
                (earlier->record.revoked_at ? ", and revoked" : "") +
                "; --replace enrols it again, which ends its key and its padding secret");
          }
          std::string tenant = earlier ? earlier->record.tenant : caller.tenant;
          if (!wanted.tenant.empty()) tenant = wanted.tenant;
          store.audit(caller.name, earlier ? "re_enrolled" : "enrolled", wanted.device,
                      std::to_string(wanted.image.readouts) + " readouts, tenant " + tenant);
          handshake::Random random;
          return store.enroll(wanted.device, tenant, wanted.image, random);
        });
}

void Authority::revoke(Caller caller, std::string device, Reply<DeviceRecord> reply) {
  write(std::move(reply), [caller = std::move(caller), name = std::move(device)](Store& store) {
    if (!store.at(name).record.revoked_at) {
      store.revoke(name);
      store.audit(caller.name, "revoked", name, "");
    }
    return store.at(name).record;
  });
}

void Authority::device(std::string name, Reply<DeviceRecord> reply) {
  read(std::move(reply), [this, name = std::move(name)] { return reader_.at(name).record; });
}

void Authority::devices(std::string after, Reply<std::vector<DeviceRecord>> reply) {
  read(std::move(reply), [this, after = std::move(after)] { return reader_.devices(after); });
}

void Authority::audit_trail(std::string device, handshake::Page page,
                            Reply<std::vector<handshake::AuditEntry>> reply) {
  read(std::move(reply), [this, name = std::move(device), page] {
    if (!name.empty()) reader_.at(name);
    return reader_.audit_trail(name, page);
  });
}

void Authority::maintain(const Reply<StoreReport>& reply, std::function<StoreReport()> work) {
  Task task = [this, reply, work = std::move(work)] {
    if (maintaining_.exchange(true)) {
      return reply(Failure{"a backup, restore or key rotation is running; wait for it to end"});
    }
    if (maintenance_.joinable()) maintenance_.join();
    maintenance_ = std::thread([this, reply, work] {
      auto result = result_of<StoreReport>(work);
      maintaining_ = false;
      reply(std::move(result));
    });
  };
  if (!tasks_->post(task, kMaxWaitingRequests)) reply(Failure::busy());
}

void Authority::await(std::function<void(Store&)> apply, bool alone) {
  const auto outcome = std::make_shared<std::promise<std::optional<Failure>>>();
  writer_.post({std::move(apply),
                [outcome](const std::optional<Failure>& failure) { outcome->set_value(failure); },
                alone});
  if (const auto failure = outcome->get_future().get()) throw std::runtime_error(failure->reason);
}

void Authority::reseal() {
  for (std::optional<std::int64_t> cursor = 0; cursor;) {
    await([&cursor, from = *cursor](Store& store) { cursor = store.reseal(from); });
  }
}

void Authority::backup(Caller caller, std::string path, const Reply<StoreReport>& reply) {
  maintain(reply, [this, caller = std::move(caller), path = std::move(path)] {
    require_absolute(path);
    const std::int64_t count =
        Store(store_path_, Database::Access::kRead, keyring_).save_copy(path);
    try {
      await([&](Store& store) { store.audit(caller.name, "backed_up", "", path); });
    } catch (const std::runtime_error& error) {
      // The backup is good, and is most needed when the store's own disk is full.
      log::warning("a backup is missing from the audit trail", {{"cause", error.what()}});
    }
    return StoreReport{count, path};
  });
}

void Authority::restore(Caller caller, std::string path, const Reply<StoreReport>& reply) {
  maintain(reply, [this, caller = std::move(caller), path = std::move(path)] {
    require_absolute(path);
    keyring_.reload();
    Store source(path, Database::Access::kRead, keyring_);
    source.verify();
    StoreReport report{source.device_count(), unused_path(store_path_ + ".replaced-")};
    await(
        [&](Store& store) {
          store.save_copy(report.path);
          source.database().copy_to(store.database());
          Task task = [this] { handshakes_.on_restore(); };
          tasks_->post(task, kUnbounded);
          store.audit(caller.name, "restored", "", path);
        },
        true);
    // Or else the store would go on needing a key that is kept only for old backups.
    try {
      reseal();
    } catch (const std::runtime_error& error) {
      throw std::runtime_error("the backup is restored, but is still sealed under its own key: " +
                               std::string(error.what()) + "; run `rbc store rotate`");
    }
    return report;
  });
}

void Authority::rotate_key(Caller caller, const Reply<StoreReport>& reply) {
  maintain(reply, [this, caller = std::move(caller)] {
    keyring_.add_key();
    reseal();
    StoreReport report{.path = keyring_.path()};
    await(
        [&](Store& store) {
          store.audit(caller.name, "key_rotated", "", "");
          report.devices = store.device_count();
          // The log still holds pages that were sealed under the old key.
          store.database().script("PRAGMA wal_checkpoint(TRUNCATE)");
        },
        true);
    return report;
  });
}

}  // namespace rbc::authority
