#pragma once

#include <ccosil/core/error.h>
#include <ccosil/core/names.h>
#include <torch/types.h>

#include <map>
#include <string>
#include <variant>
#include <vector>

namespace ccosil {

/// The serialized state of a component: values by key. A dot in a key separates a child's name from
/// the child's own keys, as in a PyTorch state dictionary.
class State {
 public:
  using Value =
      std::variant<bool, int64_t, double, std::string, std::vector<std::string>, torch::Tensor>;
  using Values = std::map<std::string, Value, std::less<>>;

  State() = default;
  State(std::initializer_list<Values::value_type> values);

  /// An undefined tensor is not stored.
  void set(std::string key, Value value);
  [[nodiscard]] bool contains(std::string_view key) const { return values_.contains(key); }

  /// `T` is an alternative of `Value`. Throws if `key` is absent or holds another type.
  template <class T>
  [[nodiscard]] const T& get(std::string_view key) const {
    const T* value = std::get_if<T>(&get_value(key));
    if (value == nullptr) fail("the entry '{}{}' has the wrong type", prefix_, key);
    return *value;
  }

  /// The same, or `fallback` if `key` is absent.
  template <class T>
  [[nodiscard]] T get_or(std::string_view key, const T& fallback = {}) const {
    return contains(key) ? get<T>(key) : fallback;
  }

  /// The enum value whose name is stored under `key`.
  template <class Enum>
  [[nodiscard]] Enum get_enum(std::string_view key) const {
    const auto& name = get<std::string>(key);
    const auto value = parse_enum<Enum>(name);
    if (!value) fail("the {}{} '{}' is unknown to this version of ccosil", prefix_, key, name);
    return *value;
  }

  /// Stores each entry of `child` under `name` and a dot.
  void set_child(std::string_view name, const State& child);
  /// The entries under `name` and a dot. It is empty if there are none.
  [[nodiscard]] State get_child(std::string_view name) const;

  /// Stores `children` under `name.0`, `name.1` and so on. None may be empty.
  void set_children(std::string_view name, const std::vector<State>& children);
  [[nodiscard]] std::vector<State> get_children(std::string_view name) const;

  [[nodiscard]] const Values& values() const { return values_; }

  /// Tensors compare by identity.
  bool operator==(const State& other) const;

 private:
  [[nodiscard]] const Value& get_value(std::string_view key) const;

  Values values_;
  /// The path from the root, for error messages.
  std::string prefix_;
};

}  // namespace ccosil
