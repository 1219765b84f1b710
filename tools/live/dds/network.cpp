// The live core's network, on Cyclone DDS.
#include <dds/dds.h>
#include <fmt/core.h>

#include <map>
#include <utility>

#include "plait/error.hpp"
#include "tools/live/dds/conventions.hpp"
#include "tools/live/dds/entry.hpp"
#include "tools/live/dds/raw_type.hpp"

namespace plait::dds {
namespace {

/// Deletes an entity, once any listener of its has returned.
class Entity {
 public:
  /// Throws if `handle` is an error.
  Entity(dds_entity_t handle, std::string_view what) : handle_(handle) {
    if (handle < 0) throw InputError(fmt::format("Cyclone DDS cannot make {}: {}", what, dds_strretcode(handle)));
  }
  Entity(const Entity&) = delete;
  Entity& operator=(const Entity&) = delete;
  ~Entity() { dds_delete(handle_); }

  dds_entity_t operator*() const { return handle_; }

 private:
  dds_entity_t handle_;
};

using Qos = std::unique_ptr<dds_qos_t, decltype(&dds_delete_qos)>;

Qos qos_for(const live::Endpoint& endpoint, std::size_t depth, const std::string& user_data) {
  Qos qos(dds_create_qos(), dds_delete_qos);
  dds_qset_reliability(qos.get(), endpoint.reliable ? DDS_RELIABILITY_RELIABLE : DDS_RELIABILITY_BEST_EFFORT, 0);
  dds_qset_durability(qos.get(), endpoint.latched ? DDS_DURABILITY_TRANSIENT_LOCAL : DDS_DURABILITY_VOLATILE);
  dds_qset_history(qos.get(), DDS_HISTORY_KEEP_LAST, static_cast<std::int32_t>(depth));
  dds_qset_writer_data_lifecycle(qos.get(), /*autodispose=*/false);
  dds_qset_userdata(qos.get(), user_data.data(), user_data.size());
  return qos;
}

struct Topic {
  Topic(dds_entity_t participant, const live::Endpoint& endpoint)
      : type(new_raw_type(dds_type(endpoint.type))),
        entity(create(participant, endpoint.topic), "the topic " + endpoint.topic) {}

  dds_entity_t create(dds_entity_t participant, const std::string& name) {
    const dds_entity_t made =
        dds_create_topic_sertype(participant, dds_topic(name).c_str(), &type, nullptr, nullptr, nullptr);
    if (made < 0) ddsi_sertype_unref(type);
    return made;
  }

  ddsi_sertype* type;
  Entity entity;
};

/// Hands each message over on the thread that received it.
class DdsReader final : public live::Reader {
 public:
  DdsReader(dds_entity_t participant, const live::Endpoint& endpoint, const Qos& qos, live::Network::Receiver receiver)
      : receiver_(std::move(receiver)), topic_(participant, endpoint), reader_(create(participant, qos), "a reader") {}

  std::string mismatch() override {
    static const std::map<std::uint32_t, std::string> kPolicies{
        {DDS_RELIABILITY_QOS_POLICY_ID, "reliability"},
        {DDS_DURABILITY_QOS_POLICY_ID, "durability"},
        {DDS_OWNERSHIP_QOS_POLICY_ID, "ownership"},
        {DDS_DATA_REPRESENTATION_QOS_POLICY_ID, "data representation"}};
    dds_requested_incompatible_qos_status_t status{};
    dds_get_requested_incompatible_qos_status(*reader_, &status);
    if (status.total_count == 0) return "";
    const auto known = kPolicies.find(status.last_policy_id);
    return known == kPolicies.end() ? fmt::format("policy {}", status.last_policy_id) : known->second;
  }

 private:
  dds_entity_t create(dds_entity_t participant, const Qos& qos) {
    const std::unique_ptr<dds_listener_t, decltype(&dds_delete_listener)> listener(dds_create_listener(&receiver_),
                                                                                   dds_delete_listener);
    dds_lset_data_available(listener.get(), take_all);
    return dds_create_reader(participant, *topic_.entity, qos.get(), listener.get());
  }

  static void take_all(dds_entity_t reader, void* receiver) {
    ddsi_serdata* sample = nullptr;
    for (dds_sample_info_t info; dds_takecdr(reader, &sample, 1, &info, DDS_ANY_STATE) > 0;
         ddsi_serdata_unref(sample)) {
      if (info.valid_data) (*static_cast<live::Network::Receiver*>(receiver))(bytes_of(sample));
    }
  }

  live::Network::Receiver receiver_;
  Topic topic_;
  Entity reader_;
};

class DdsWriter final : public live::Writer {
 public:
  DdsWriter(dds_entity_t participant, const live::Endpoint& endpoint, const Qos& qos)
      : topic_(participant, endpoint),
        writer_(dds_create_writer(participant, *topic_.entity, qos.get(), nullptr), "a writer") {}

  bool has_readers() override { return dds_get_matched_subscriptions(*writer_, nullptr, 0) > 0; }
  void write(std::string_view message) override { dds_writecdr(*writer_, new_raw_sample(topic_.type, message)); }

 private:
  Topic topic_;
  Entity writer_;
};

class DdsNetwork final : public live::Network {
 public:
  explicit DdsNetwork(const Domain& domain)
      : domain_(dds_create_domain(domain.id, domain.configuration.c_str()), "its domain (is CYCLONEDDS_URI right?)"),
        participant_(dds_create_participant(domain.id, nullptr, nullptr), "a participant"),
        discovery_(dds_create_reader(*participant_, DDS_BUILTIN_TOPIC_DCPSPUBLICATION, nullptr, nullptr), "a reader") {
    dds_get_instance_handle(*participant_, &own_);
  }

  std::vector<live::Endpoint> writers() override {
    void* sample = nullptr;
    for (dds_sample_info_t info; dds_take(*discovery_, &sample, &info, 1, 1) > 0; sample = nullptr) {
      writers_.erase(info.instance_handle);
      if (info.valid_data && info.instance_state == DDS_IST_ALIVE) {
        note(info.instance_handle, *static_cast<const dds_builtintopic_endpoint_t*>(sample));
      }
      dds_return_loan(*discovery_, &sample, 1);
    }
    std::vector<live::Endpoint> endpoints;
    for (const auto& [handle, writer] : writers_) endpoints.push_back(writer.endpoint);
    return endpoints;
  }

  std::unique_ptr<live::Reader> subscribe(const live::Endpoint& endpoint, Depth depth, Receiver receiver) override {
    // A reader of any type can state the hash that its writer does.
    std::string user_data = user_data_for(endpoint.type);
    for (const auto& [handle, writer] : writers_) {
      if (user_data.empty() && writer.endpoint.type == endpoint.type) user_data = writer.user_data;
    }
    return std::make_unique<DdsReader>(*participant_, endpoint, qos_for(endpoint, depth, user_data),
                                       std::move(receiver));
  }

  std::unique_ptr<live::Writer> advertise(const live::Endpoint& endpoint, Depth depth) override {
    return std::make_unique<DdsWriter>(*participant_, endpoint, qos_for(endpoint, depth, user_data_for(endpoint.type)));
  }

 private:
  struct Discovered {
    live::Endpoint endpoint;
    std::string user_data;
  };

  void note(dds_instance_handle_t handle, const dds_builtintopic_endpoint_t& writer) {
    std::optional<live::Endpoint> endpoint = ros_endpoint(writer.topic_name, writer.type_name);
    if (!endpoint || writer.participant_instance_handle == own_) return;
    dds_reliability_kind_t reliability = DDS_RELIABILITY_RELIABLE;
    dds_qget_reliability(writer.qos, &reliability, nullptr);
    endpoint->reliable = reliability == DDS_RELIABILITY_RELIABLE;
    dds_durability_kind_t durability = DDS_DURABILITY_VOLATILE;
    dds_qget_durability(writer.qos, &durability);
    endpoint->latched = durability != DDS_DURABILITY_VOLATILE;
    void* user_data = nullptr;
    std::size_t size = 0;
    dds_qget_userdata(writer.qos, &user_data, &size);
    writers_[handle] = {std::move(*endpoint), std::string(std::string_view(static_cast<const char*>(user_data), size))};
    dds_free(user_data);
  }

  Entity domain_;
  Entity participant_;
  Entity discovery_;
  dds_instance_handle_t own_ = 0;
  std::map<dds_instance_handle_t, Discovered> writers_;
};

}  // namespace
}  // namespace plait::dds

void plait_serve_on_dds(const plait::live::Options& options, const plait::live::Host& host,
                        plait::live::Result& result) {
  plait::dds::DdsNetwork network(plait::dds::domain_from_environment());
  result = plait::live::serve(options, network, host);
}
