#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace rbc::scheduler {

/// The least of many entries that keep changing. It is a tree of winners in one array, so a change
/// touches little memory and stops climbing where it stops mattering.
/// Entry has < and ==, and a default Entry stands for an empty place and loses to all others.
template <typename Entry>
class Tournament {
 public:
  /// Places are numbered from zero, and the tree grows to hold them.
  void set(std::size_t place, const Entry& entry) {
    while (place >= places()) grow();
    std::size_t node = places() + place;
    nodes_[node] = entry;
    for (; node > 1; node /= 2) {
      const Entry& winner = std::min(nodes_[node], nodes_[node ^ 1]);
      if (winner == nodes_[node / 2]) break;
      nodes_[node / 2] = winner;
    }
  }

  [[nodiscard]] const Entry& least() const { return nodes_[1]; }

  [[nodiscard]] Entry least_except(std::size_t place) const {
    Entry least;
    for (std::size_t node = places() + place; node > 1; node /= 2) {
      least = std::min(least, nodes_[node ^ 1]);
    }
    return least;
  }

 private:
  [[nodiscard]] std::size_t places() const { return nodes_.size() / 2; }

  void grow() {
    const std::vector<Entry> old = std::exchange(nodes_, std::vector<Entry>(2 * nodes_.size()));
    for (std::size_t place = 0; place < old.size() / 2; ++place) {
      set(place, old[old.size() / 2 + place]);
    }
  }

  /// The root is node 1, and the children of node n are 2n and 2n + 1.
  std::vector<Entry> nodes_ = std::vector<Entry>(2);
};

}  // namespace rbc::scheduler
