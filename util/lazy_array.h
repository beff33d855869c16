#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace warmstone {

// An array that takes memory a piece at a time, as its elements are first used, so that making a
// huge one is as quick as making a small one. Elements never move. Safe from many threads.
template <typename T, size_t kPieceElements>
class LazyArray {
 public:
  explicit LazyArray(size_t size) : size_(size), pieces_(size / kPieceElements + 1) {}
  LazyArray(const LazyArray&) = delete;
  LazyArray& operator=(const LazyArray&) = delete;
  ~LazyArray() {
    for (const std::atomic<T*>& piece : pieces_) delete[] piece.load();
  }

  size_t size() const { return size_; }
  uint64_t memory_bytes() const { return made_.load(std::memory_order_relaxed) * sizeof(T); }

  // Null if nothing near it has been used.
  T* Find(size_t index) const {
    T* const piece = pieces_[index / kPieceElements].load(std::memory_order_acquire);
    return piece != nullptr ? piece + index % kPieceElements : nullptr;
  }

  T& operator[](size_t index) {
    if (T* const element = Find(index)) return *element;
    const size_t count = std::min(kPieceElements, size_ - index / kPieceElements * kPieceElements);
    auto made = std::make_unique<T[]>(count);
    T* piece = nullptr;
    if (pieces_[index / kPieceElements].compare_exchange_strong(piece, made.get())) {
      piece = made.release();
      made_ += count;
    }
    return piece[index % kPieceElements];
  }

 private:
  const size_t size_;
  std::vector<std::atomic<T*>> pieces_;
  std::atomic<size_t> made_ = 0;
};

}  // namespace warmstone
