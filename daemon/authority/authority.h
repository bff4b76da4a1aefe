#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <variant>
#include <vector>

#include "daemon/authority/handshakes.h"

namespace rbc::authority {

template <typename T>
using Reply = std::function<void(std::variant<T, Failure>)>;

/// Enrols and authenticates devices and keeps their keys. No method touches the disk or blocks:
/// each hands its work to the authority's own threads, and its reply is called once, from any
/// thread. The caller checks roles.
class Authority {
 public:
  /// Opens the store, or creates it and its key file if neither exists. Throws if it cannot.
  Authority(const Settings& settings, const Searcher& searcher);
  Authority(const Authority&) = delete;
  Authority& operator=(const Authority&) = delete;
  /// Completes the work in hand, but for handshakes that are being searched.
  ~Authority();

  void set_policy(Policy policy);

  void open_handshake(Caller gateway, handshake::Opening opening, Reply<handshake::Offer> reply);
  /// The search's deadline runs from this call.
  void finish_handshake(Caller gateway, Bytes response, const Reply<handshake::Verdict>& reply);
  void keys(Caller caller, std::string device, handshake::Page page,
            Reply<handshake::KeyHistory> reply);

  void enroll(Caller caller, handshake::Enrolment enrolment, Reply<handshake::Provision> reply);
  void revoke(Caller caller, std::string device, Reply<handshake::DeviceRecord> reply);
  void device(std::string name, Reply<handshake::DeviceRecord> reply);
  /// A page of them, in order of name.
  void devices(std::string after, Reply<std::vector<handshake::DeviceRecord>> reply);
  void audit_trail(std::string device, handshake::Page page,
                   Reply<std::vector<handshake::AuditEntry>> reply);

  // One of these runs at a time, while handshakes go on. Paths are on the daemon's host.
  void backup(Caller caller, std::string path, const Reply<handshake::StoreReport>& reply);
  /// Checks the backup, saves the present contents beside the store, and replaces them. The
  /// restored secrets are then sealed under the newest key.
  void restore(Caller caller, std::string path, const Reply<handshake::StoreReport>& reply);
  /// Adds a key to the key file and seals every secret under it.
  void rotate_key(Caller caller, const Reply<handshake::StoreReport>& reply);

 private:
  using Task = std::function<void()>;

  void serve();
  /// Runs `work` on the thread that reads, or on the one that writes, and replies with its result.
  template <typename T, typename Work>
  void read(Reply<T> reply, Work work);
  template <typename T, typename Work>
  void write(Reply<T> reply, Work work);
  void maintain(const Reply<handshake::StoreReport>& reply,
                std::function<handshake::StoreReport()> work);
  /// Posts a change and waits for it. Throws if it fails.
  void await(std::function<void(Store&)> apply, bool alone = false);
  /// Seals every secret under the newest key, a few at a time.
  void reseal();

  std::string store_path_;
  Keyring keyring_;
  Writer writer_;
  Store reader_;
  /// Shared with the pool's callbacks, which may outlive this.
  std::shared_ptr<WorkQueue<Task>> tasks_;
  Handshakes handshakes_;
  std::atomic<bool> maintaining_ = false;
  std::thread maintenance_;
  std::thread thread_;
};

}  // namespace rbc::authority
