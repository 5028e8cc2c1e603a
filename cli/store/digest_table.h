// A table that threads fill together, without a lock.
#pragma once

#include <atomic>
#include <memory>
#include <utility>
#include <vector>

#include "cli/store/digest.h"

namespace kiln::cli {

/// Entries are never moved or removed.
template <class Value>
class DigestTable {
 public:
  explicit DigestTable(size_t expected_size) : buckets_(expected_size + 1) {}

  ~DigestTable() {
    for (Node* node : buckets_) {
      while (node != nullptr) delete std::exchange(node, node->next);
    }
  }

  /// Every thread that asks for a key gets the same value, default-constructed for the first.
  Value& operator[](const Digest& key) {
    std::atomic<Node*>& bucket = buckets_[key.low % buckets_.size()];
    auto added = std::make_unique<Node>();
    added->key = key;
    added->next = bucket.load();
    do {
      for (Node* node = added->next; node != nullptr; node = node->next) {
        if (node->key == key) return node->value;
      }
    } while (!bucket.compare_exchange_weak(added->next, added.get()));
    return added.release()->value;
  }

 private:
  struct Node {
    Digest key;
    Node* next = nullptr;
    Value value;
  };

  std::vector<std::atomic<Node*>> buckets_;
};

}  // namespace kiln::cli
