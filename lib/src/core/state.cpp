#include <ccosil/core/state.h>

#include <algorithm>

namespace ccosil {

State::State(std::initializer_list<Values::value_type> values) {
  for (const auto& [key, value] : values) set(key, value);
}

void State::set(std::string key, Value value) {
  const auto* tensor = std::get_if<torch::Tensor>(&value);
  if (tensor == nullptr || tensor->defined())
    values_.insert_or_assign(std::move(key), std::move(value));
}

const State::Value& State::get_value(std::string_view key) const {
  const auto found = values_.find(key);
  require(found != values_.end(), "the entry '{}{}' is missing", prefix_, key);
  return found->second;
}

void State::set_child(std::string_view name, const State& child) {
  const std::string prefix = std::string(name) + '.';
  for (const auto& [key, value] : child.values_) set(prefix + key, value);
}

State State::get_child(std::string_view name) const {
  const std::string prefix = std::string(name) + '.';
  State child;
  child.prefix_ = prefix_ + prefix;
  for (auto entry = values_.lower_bound(prefix);
       entry != values_.end() && entry->first.starts_with(prefix); ++entry) {
    child.values_.emplace_hint(child.values_.end(), entry->first.substr(prefix.size()),
                               entry->second);
  }
  return child;
}

void State::set_children(std::string_view name, const std::vector<State>& children) {
  for (size_t i = 0; i < children.size(); ++i)
    set_child(std::string(name) + '.' + std::to_string(i), children[i]);
}

std::vector<State> State::get_children(std::string_view name) const {
  std::vector<State> children;
  while (true) {
    State child = get_child(std::string(name) + '.' + std::to_string(children.size()));
    if (child.values_.empty()) return children;
    children.push_back(std::move(child));
  }
}

bool State::operator==(const State& other) const {
  const auto are_equal = []<class A, class B>(const A& a, const B& b) {
    if constexpr (!std::is_same_v<A, B>) {
      return false;
    } else if constexpr (std::is_same_v<A, torch::Tensor>) {
      return a.is_same(b);
    } else {
      return a == b;
    }
  };
  return std::ranges::equal(values_, other.values_, [&](const auto& a, const auto& b) {
    return a.first == b.first && std::visit(are_equal, a.second, b.second);
  });
}

}  // namespace ccosil
