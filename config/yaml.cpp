#include "config/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "support/files.h"
#include "support/json_writer.h"
#include "support/text.h"
#include "support/units.h"

namespace rbc::config {

struct Value::Node {
  enum class Kind { kEmpty, kScalar, kList, kMapping };

  std::shared_ptr<const std::string> file;
  int line = 1;
  /// The key that it stands under, or that its list does.
  std::string key;
  Kind kind = Kind::kEmpty;
  std::string scalar;
  std::vector<std::shared_ptr<const Node>> children;
};

namespace {

using Node = Value::Node;
using Kind = Node::Kind;

constexpr std::size_t kMaxFileBytes = 1 << 20;
// Aliases can multiply a small file, or loop.
constexpr int kMaxNodes = 200'000;
constexpr int kMaxDepth = 32;

[[noreturn]] void fail_at(const std::string& file, int line, const std::string& cause) {
  throw Error(printable(file) + ":" + std::to_string(line) + ": " + cause);
}

/// At a comma outside any value, yaml-cpp begins empty documents until memory runs out.
void require_an_end(const std::string& text) {
  struct Watcher final : YAML::EventHandler {
    using Mark = const YAML::Mark&;
    using Text = const std::string&;
    using Anchor = YAML::anchor_t;
    using Style = YAML::EmitterStyle::value;

    void OnDocumentStart(Mark mark) override {
      if (std::exchange(last_start, mark.pos) == mark.pos)
        throw YAML::ParserException(mark, "a comma or another sign stands outside any value");
    }
    void OnDocumentEnd() override {}
    void OnNull(Mark, Anchor) override {}
    void OnAlias(Mark, Anchor) override {}
    void OnScalar(Mark, Text, Anchor, Text) override {}
    void OnSequenceStart(Mark, Text, Anchor, Style) override {}
    void OnSequenceEnd() override {}
    void OnMapStart(Mark, Text, Anchor, Style) override {}
    void OnMapEnd() override {}

    int last_start = -1;
  } watcher;
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  while (parser.HandleNextDocument(watcher)) {
  }
}

/// Copies yaml-cpp's graph into a tree, refusing what yaml-cpp would accept in silence.
class Converter {
 public:
  explicit Converter(const std::string& path) : file_(std::make_shared<std::string>(path)) {}

  std::shared_ptr<const Node> convert(const YAML::Node& yaml, const std::string& key, int line,
                                      int depth) {
    if (++nodes_ > kMaxNodes || depth > kMaxDepth) {
      fail_at(*file_, line, "too many or too deeply nested values; is an alias in a loop?");
    }
    auto node = std::make_shared<Node>(Node{.file = file_, .line = line, .key = key});
    if (yaml.IsScalar()) {
      node->kind = Kind::kScalar;
      node->scalar = yaml.Scalar();
      if (!is_utf8(node->scalar))
        fail_at(*file_, line, "this is not UTF-8; save the file as UTF-8");
    } else if (yaml.IsSequence()) {
      node->kind = Kind::kList;
      for (const YAML::Node& item : yaml) {
        node->children.push_back(convert(item, key, item.Mark().line + 1, depth + 1));
      }
    } else if (yaml.IsMap()) {
      node->kind = Kind::kMapping;
      convert_entries(yaml, *node, depth);
    }
    return node;
  }

 private:
  void convert_entries(const YAML::Node& yaml, Node& mapping, int depth) {
    std::set<std::string> seen;
    for (const auto& entry : yaml) {
      const int line = entry.first.Mark().line + 1;
      if (!entry.first.IsScalar()) fail_at(*file_, line, "a key must be plain text");
      const std::string key = entry.first.Scalar();
      if (!seen.insert(key).second) fail_at(*file_, line, "duplicate key " + quote(key));
      mapping.children.push_back(convert(entry.second, key, line, depth + 1));
    }
  }

  std::shared_ptr<const std::string> file_;
  int nodes_ = 0;
};

}  // namespace

bool Value::is_scalar() const { return node_->kind == Kind::kScalar; }
bool Value::is_list() const { return node_->kind == Kind::kList; }
bool Value::is_mapping() const { return node_->kind == Kind::kMapping; }

void Value::fail(const std::string& cause) const {
  fail_at(*node_->file, node_->line,
          node_->key.empty() ? cause : printable(node_->key) + ": " + cause);
}

std::string Value::text() const {
  if (node_->kind == Kind::kEmpty) fail("the value is missing");
  if (!is_scalar()) fail("expected one value, not a list or a mapping");
  return node_->scalar;
}

std::string Value::path() const { return path_beside(*node_->file, text()); }

bool Value::boolean() const { return parse(parse_boolean); }

std::int64_t Value::integer(std::int64_t least, std::int64_t most) const {
  return parse([&](const std::string& scalar) { return parse_integer(scalar, least, most); });
}

double Value::number(double least, double most) const {
  const double value = parse(parse_number);
  if (value < least || value > most) {
    fail("must be from " + Json(least).text() + " to " + Json(most).text());
  }
  return value;
}

std::chrono::nanoseconds Value::duration(std::chrono::nanoseconds least,
                                         std::chrono::nanoseconds most) const {
  const auto value = parse(parse_duration);
  if (value < least || value > most) {
    fail("must be from " + format_duration(least) + " to " + format_duration(most));
  }
  return value;
}

std::size_t Value::choice(const std::vector<std::string>& names) const {
  const std::string given = text();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (canonical_key(names[i]) == canonical_key(given)) return i;
  }
  fail("unknown value " + quote(given) + "; " + suggest(given, names));
}

std::vector<Value> Value::list() const {
  if (is_scalar()) return {*this};
  if (is_mapping()) fail("expected a list");
  return {node_->children.begin(), node_->children.end()};
}

std::vector<std::pair<std::string, Value>> Value::entries() const {
  if (is_scalar() || is_list()) fail("expected lines of the form \"key: value\"");
  std::vector<std::pair<std::string, Value>> all;
  for (const auto& child : node_->children) all.emplace_back(child->key, Value(child));
  return all;
}

Section Value::section(const std::vector<std::string>& keys) const {
  Section checked(*this);
  for (const auto& [typed, value] : entries()) {
    const std::string key = canonical_key(typed);
    if (std::find(keys.begin(), keys.end(), key) == keys.end()) {
      fail_at(*node_->file, value.node_->line,
              "unknown key " + quote(typed) + "; " + suggest(key, keys));
    }
    if (checked.find(key)) fail_at(*node_->file, value.node_->line, "duplicate key " + quote(key));
    checked.entries_.emplace_back(key, value);
  }
  return checked;
}

std::optional<Value> Section::find(std::string_view key) const {
  for (const auto& [name, value] : entries_) {
    if (name == key) return value;
  }
  return std::nullopt;
}

Value Section::at(std::string_view key) const {
  if (auto value = find(key)) return *value;
  whole_.fail("the key " + quote(key) + " is missing");
}

Value load(const std::string& path) { return parse(read_text_file(path, kMaxFileBytes), path); }

Value parse(std::string text, const std::string& path) {
  constexpr std::string_view kNoBreakSpace = "\xc2\xa0";  // As in text copied from a web page.
  for (std::size_t at = 0; (at = text.find(kNoBreakSpace, at)) != std::string::npos;) {
    text.replace(at, kNoBreakSpace.size(), " ");
  }
  std::vector<YAML::Node> documents;
  try {
    require_an_end(text);
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      if (!document.IsNull()) documents.push_back(document);
    }
  } catch (const YAML::Exception& error) {
    const bool tabs = text.find("\n\t") != std::string::npos;
    fail_at(
        path, error.mark.line + 1,
        "not valid YAML: " + printable(error.msg) + (tabs ? "; indent with spaces, not tabs" : ""));
  }
  if (documents.size() > 1) {
    fail_at(path, documents[1].Mark().line + 1, "a second document begins; remove the \"---\"");
  }
  return Value(Converter(path).convert(documents.empty() ? YAML::Node() : documents[0], "", 1, 0));
}

}  // namespace rbc::config
