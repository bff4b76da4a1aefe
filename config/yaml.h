#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Strict YAML. A program declares its settings by reading them:
//
//   const config::Section file = config::load(path).section({"threads", "name"});
//   if (const auto value = file.find("threads")) threads = value->integer(1, 4096);
//
// Every fault throws config::Error, as in `worker.yaml:7: unknown key "thread"; did you mean ...`.
namespace rbc::config {

/// An error whose message already has its file and line.
struct Error : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

class Section;

/// A scalar, list or mapping, and where it stands.
class Value {
 public:
  [[nodiscard]] bool is_scalar() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool is_mapping() const;

  [[nodiscard]] std::string text() const;
  /// A path, taken from the folder of the file unless it is absolute.
  [[nodiscard]] std::string path() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] double number(double least, double most) const;
  [[nodiscard]] std::chrono::nanoseconds duration(std::chrono::nanoseconds least,
                                                  std::chrono::nanoseconds most) const;
  /// The place of the text among `names`, in any letter case.
  [[nodiscard]] std::size_t choice(const std::vector<std::string>& names) const;
  /// The text through a parser that throws std::invalid_argument, such as parse_fraction.
  template <typename Parser>
  [[nodiscard]] auto parse(Parser parser) const {
    return located(parser, text());
  }
  /// The same for a function that reads the file or folder at path().
  template <typename Reader>
  [[nodiscard]] auto open(Reader reader) const {
    return located(reader, path());
  }

  /// The elements of a list. A lone scalar is a list of one, and nothing a list of none.
  [[nodiscard]] std::vector<Value> list() const;
  /// A mapping whose keys are the user's own names.
  [[nodiscard]] std::vector<std::pair<std::string, Value>> entries() const;
  /// A mapping that may hold only these keys. Letter case and '-' for '_' do not matter.
  [[nodiscard]] Section section(const std::vector<std::string>& keys) const;

  /// Throws an Error with the file, the line and the key before `cause`.
  [[noreturn]] void fail(const std::string& cause) const;

  struct Node;
  explicit Value(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

 private:
  template <typename Function>
  auto located(Function function, const std::string& argument) const {
    try {
      return function(argument);
    } catch (const Error&) {
      throw;
    } catch (const std::invalid_argument& error) {
      fail(error.what());
    }
  }

  std::shared_ptr<const Node> node_;
};

/// A mapping whose keys have been checked.
class Section {
 public:
  [[nodiscard]] std::optional<Value> find(std::string_view key) const;
  /// A key that must be there.
  [[nodiscard]] Value at(std::string_view key) const;

 private:
  friend class Value;
  explicit Section(Value whole) : whole_(std::move(whole)) {}

  Value whole_;
  std::vector<std::pair<std::string, Value>> entries_;
};

/// Reads a file of at most 1 MiB that holds one document.
Value load(const std::string& path);
/// The same for text that stands for the file `path`.
Value parse(std::string text, const std::string& path);

}  // namespace rbc::config
