// Internal: objects that never move, found by a hash that the caller computes.
// Looking one up needs no object to be built first.

#ifndef HOIST_HLO_INTERN_SET_H_
#define HOIST_HLO_INTERN_SET_H_

#include <cstddef>
#include <deque>
#include <utility>
#include <vector>

namespace hoist::internal {

template <typename T>
class InternSet {
 public:
  template <typename Predicate>
  const T* Find(size_t hash, Predicate matches) const {
    for (size_t i = hash & mask(); slots_[i].object != nullptr;
         i = (i + 1) & mask()) {
      if (slots_[i].hash == hash && matches(*slots_[i].object))
        return slots_[i].object;
    }
    return nullptr;
  }

  // A default object, which the caller fills in.
  T& Add(size_t hash) {
    if (2 * objects_.size() >= slots_.size()) {
      for (const Slot& slot :
           std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (slot.object != nullptr) Place(slot);
      }
    }
    T& object = objects_.emplace_back();
    Place({hash, &object});
    return object;
  }

 private:
  struct Slot {
    size_t hash = 0;
    const T* object = nullptr;
  };

  size_t mask() const { return slots_.size() - 1; }

  void Place(Slot slot) {
    size_t i = slot.hash & mask();
    while (slots_[i].object != nullptr) i = (i + 1) & mask();
    slots_[i] = slot;
  }

  std::deque<T> objects_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);
};

}  // namespace hoist::internal

#endif  // HOIST_HLO_INTERN_SET_H_
