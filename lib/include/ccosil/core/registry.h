#pragma once

#include <ccosil/core/error.h>
#include <ccosil/core/names.h>

#include <algorithm>
#include <deque>
#include <initializer_list>
#include <mutex>
#include <ranges>
#include <string>
#include <vector>

namespace ccosil {

/// The name of a registered component. A value of the enum `BuiltIn` converts to its name, and the
/// empty name selects the default.
template <class BuiltIn>
class ComponentName {
 public:
  ComponentName() = default;
  // NOLINTBEGIN(google-explicit-constructor): an option takes an enum value or a name
  ComponentName(BuiltIn kind) : name_(name_of(kind)) {}
  ComponentName(std::string name) : name_(std::move(name)) {}
  ComponentName(const char* name) : name_(name) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] bool empty() const { return name_.empty(); }
  [[nodiscard]] const std::string& str() const { return name_; }
  bool operator==(const ComponentName&) const = default;

 private:
  std::string name_;
};

template <class BuiltIn>
std::string_view name_of(const ComponentName<BuiltIn>& name) {
  return name.str();
}

/// A thread-safe table from names to the factories of one kind of component. `Entry` has a `name`.
/// Entries are never removed, so references to them stay valid.
template <class Entry>
class Registry {
 public:
  /// `kind` names the component in error messages.
  Registry(std::string_view kind, std::initializer_list<Entry> built_in)
      : kind_(kind), entries_(built_in) {}

  /// Throws if the name is empty or taken.
  void add(Entry entry) {
    const std::scoped_lock lock(mutex_);
    require(!entry.name.empty() && !std::ranges::contains(entries_, entry.name, &Entry::name),
            "the {} name '{}' is empty or already registered", kind_, entry.name);
    entries_.push_back(std::move(entry));
  }

  /// The first entry that satisfies `predicate`, or null.
  template <class Predicate>
  [[nodiscard]] const Entry* find_if(const Predicate& predicate) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(entries_, predicate);
    return found == entries_.end() ? nullptr : &*found;
  }

  /// Throws if `name` is not registered.
  [[nodiscard]] const Entry& get(std::string_view name) const {
    const Entry* entry = find_if([&](const Entry& other) { return other.name == name; });
    if (entry == nullptr) fail("the {} '{}' is not registered in this program", kind_, name);
    return *entry;
  }

  /// In the order of registration.
  [[nodiscard]] std::vector<std::string> list_names() const {
    const std::scoped_lock lock(mutex_);
    return entries_ | std::views::transform(&Entry::name) | std::ranges::to<std::vector>();
  }

 private:
  std::string_view kind_;
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
};

}  // namespace ccosil
