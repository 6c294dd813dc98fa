#include "programs.hpp"

#include "jiffy/tensor/handle.hpp"
#include "running.hpp"

namespace jiffy::python {

std::uint64_t Programs::number_of(const Structure& structure) {
  for (std::size_t at = known_.size(); at-- > 0;) {
    if (at >= known_.size()) continue;
    // Comparing can run Python, and so let another thread change the list.
    const auto [other, number] = known_[at];
    if (other->iterates_like(structure) && other->twins == structure.twins) return number;
  }
  Held<Structure> oldest;
  if (known_.size() == kMaxStructures) {
    oldest = std::move(known_.front().first);
    known_.erase(known_.begin());
  }
  return known_.emplace_back(hold(structure), next_number_++).second;
}

std::shared_ptr<Plan> Programs::make_plan(Plan plan) {
  std::erase_if(plans_, [](const std::weak_ptr<const Plan>& known) { return known.expired(); });
  // The cache drops a program while it compiles another, without the GIL.
  std::shared_ptr<Plan> made(new Plan(std::move(plan)), [](const Plan* dropped) {
    const WithGil gil;
    const detail::OutsideTraces outside;
    delete dropped;
  });
  plans_.push_back(made);
  return made;
}

std::vector<std::shared_ptr<const Plan>> Programs::plans() const {
  std::vector<std::shared_ptr<const Plan>> plans;
  for (const std::weak_ptr<const Plan>& weak : plans_) {
    std::shared_ptr<const Plan> plan = weak.lock();
    if (plan != nullptr && plan->captures && !*plan->captures->expiry())
      plans.push_back(std::move(plan));
  }
  return plans;
}

int Programs::traverse(visitproc visit, void* arg) const {
  for (const auto& [structure, number] : known_) {
    if (const int status = structure->traverse(visit, arg)) return status;
  }
  for (const std::weak_ptr<const Plan>& weak : plans_) {
    const std::shared_ptr<const Plan> plan = weak.lock();
    if (plan == nullptr) continue;
    if (const int status = plan->result.traverse(visit, arg)) return status;
    if (const int status = plan->captures ? plan->captures->traverse(visit, arg) : 0) return status;
  }
  return 0;
}

}  // namespace jiffy::python
