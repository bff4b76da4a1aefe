#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/handshake/crypto.h"

namespace rbc::authority {

/// The keys that seal the store's secrets, in a file outside it: one in hex on each line. The first
/// seals; the others only open what older backups hold. Safe from any thread.
class Keyring {
 public:
  /// What a sealed record is tied to: under another device or purpose, it does not open.
  struct Binding {
    std::string_view purpose;
    std::string_view device;
  };

  /// These throw std::invalid_argument, naming the file.
  explicit Keyring(std::string path);
  static void create(const std::string& path);
  void reload();
  /// Puts a new key first. It is on disk before anything is sealed with it.
  void add_key();

  [[nodiscard]] const std::string& path() const { return path_; }

  /// AES-256-GCM, under a key derived afresh for each record so that no count of writes is unsafe.
  [[nodiscard]] Bytes seal(const Binding& binding, ByteView secret) const;
  /// Throws std::runtime_error if the key is not here, or the record was altered or moved.
  [[nodiscard]] handshake::Secret open(const Binding& binding, ByteView sealed) const;

 private:
  struct Key {
    Bytes id;
    handshake::Secret secret;
  };

  std::string path_;
  mutable std::mutex mutex_;
  std::vector<Key> keys_;
};

}  // namespace rbc::authority
