#pragma once

#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace plait {

struct Sensor;

/// One setting of a node, bound to the member that holds it. The member's value when it is declared is the default.
struct Parameter {
  using Target = std::variant<bool*, int*, double*, std::string*, std::vector<double>*>;

  std::string name;
  Target target;
  std::string help;
  std::string unit;
  double min = -std::numeric_limits<double>::infinity();  ///< Inclusive, and for each element of a list.
  double max = std::numeric_limits<double>::infinity();
  std::vector<std::string> choices;  ///< For a string: all that it may be. Empty allows any text.
  bool is_path = false;              ///< For a string: a file, relative to the pipeline that names it.

  Parameter& in(std::string unit_name) {
    unit = std::move(unit_name);
    return *this;
  }
  Parameter& between(double low, double high) {
    min = low;
    max = high;
    return *this;
  }
  Parameter& one_of(std::vector<std::string> allowed) {
    choices = std::move(allowed);
    return *this;
  }
  Parameter& path() {
    is_path = true;
    return *this;
  }
};

/// What a node says about itself, once, in Node::declare(). Parsing, checking, `plait plugins`, the reference page and
/// the schema all come from it. A service is any class with a `static constexpr std::string_view kService` such as
/// "plane_map/1": its name and version.
class Declaration {
 public:
  enum class Count { kOne, kOptional, kMany };
  struct Input {
    std::string name;
    std::string service;
    std::string help;
    Count count = Count::kOne;
    std::function<void(void*)> connect;
  };
  struct Offer {
    std::string service;
    void* provider = nullptr;
  };
  struct SensorClaim {
    std::string type;                 ///< Empty for any type.
    const Sensor** target = nullptr;  ///< Null if the node uses no sensor.
  };
  struct GroupClaim {
    std::string type;
    std::vector<const Sensor*>* target = nullptr;
  };

  template <class Value>
  Parameter& parameter(std::string name, Value& member, std::string help) {
    Parameter& added = parameters_.emplace_back();
    added.name = std::move(name);
    added.target = &member;
    added.help = std::move(help);
    return added;
  }

  template <class Service>
  void input(std::string name, Service*& member, std::string help, Count count = Count::kOne) {
    inputs_.push_back({std::move(name), std::string(Service::kService), std::move(help), count,
                       [&member](void* provider) { member = static_cast<Service*>(provider); }});
  }

  /// An input that takes a list of nodes, which may be empty.
  template <class Service>
  void input(std::string name, std::vector<Service*>& member, std::string help) {
    inputs_.push_back({std::move(name), std::string(Service::kService), std::move(help), Count::kMany,
                       [&member](void* provider) { member.push_back(static_cast<Service*>(provider)); }});
  }

  /// Lets other nodes take this one as an input. A Measurement is offered as such without asking.
  template <class Service>
  void offer(Service& provider) {
    offers_.push_back({std::string(Service::kService), &provider});
  }

  /// Claims the rig's sensor of this type; the pipeline's `sensor:` picks among several. Only claimed sensors are read.
  void sensor(std::string_view type, const Sensor*& member) { sensor_ = {std::string(type), &member}; }
  /// Claims every sensor of this type, of which the rig may have none.
  void sensors(std::string_view type, std::vector<const Sensor*>& member) {
    groups_.push_back({std::string(type), &member});
  }

  const std::vector<Parameter>& parameters() const { return parameters_; }
  const std::vector<Input>& inputs() const { return inputs_; }
  const std::vector<Offer>& offers() const { return offers_; }
  const SensorClaim& sensor_claim() const { return sensor_; }
  const std::vector<GroupClaim>& group_claims() const { return groups_; }

 private:
  std::vector<Parameter> parameters_;
  std::vector<Input> inputs_;
  std::vector<Offer> offers_;
  SensorClaim sensor_;
  std::vector<GroupClaim> groups_;
};

}  // namespace plait
