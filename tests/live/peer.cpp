// A ROS 2 peer on Fast DDS, which shares no code with Plait. It speaks only to 127.0.0.1, and carries bytes.
//
// Usage: peer DOMAIN < COMMANDS > EVENTS, with DDS's names for topics and types. The commands are lines:
//   writer TOPIC TYPE QOS      QOS has any of the words reliable, latched and exclusive
//   reader TOPIC TYPE
//   close TOPIC
//   await TOPIC                until it has met the other end
//   start                      makes this moment time 0
//   send TOPIC SECONDS SIZE    at that time, the SIZE bytes that follow the line
// An event is a line `KIND TOPIC NANOSECONDS SIZE`, and that many bytes: of a message that it `got`, the start of one
// that it `sent`, or the user data of a writer that it `found`.
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>
#include <fastrtps/utils/IPLocator.h>
#include <chrono>
#include <cstring>
#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/domain/DomainParticipantListener.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <iostream>
#include <map>
#include <mutex>
#include <sstream>
#include <thread>

namespace {

using namespace eprosima::fastdds::dds;
namespace rtps = eprosima::fastrtps::rtps;
using Clock = std::chrono::steady_clock;

void report(const char* kind, const std::string& topic, const std::string& bytes,
            Clock::time_point time = Clock::now()) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::cout << kind << ' ' << topic << ' ' << time.time_since_epoch().count() << ' ' << bytes.size() << '\n'
            << bytes << std::flush;
}

/// Its samples are strings.
class RawType final : public TopicDataType {
 public:
  explicit RawType(const std::string& name) {
    setName(name.c_str());
    m_typeSize = 1024;
    auto_fill_type_object(false);
    auto_fill_type_information(false);
  }

  bool serialize(void* data, rtps::SerializedPayload_t* payload) override {
    payload->length = bytes(data).copy(reinterpret_cast<char*>(payload->data), payload->max_size);
    return true;
  }
  bool deserialize(rtps::SerializedPayload_t* payload, void* data) override {
    bytes(data).assign(reinterpret_cast<const char*>(payload->data), payload->length);
    return true;
  }
  std::function<std::uint32_t()> getSerializedSizeProvider(void* data) override {
    return [data] { return bytes(data).size(); };
  }
  void* createData() override { return new std::string; }
  void deleteData(void* data) override { delete &bytes(data); }
  bool getKey(void* /*data*/, rtps::InstanceHandle_t* /*handle*/, bool /*md5*/) override { return false; }

 private:
  static std::string& bytes(void* data) { return *static_cast<std::string*>(data); }
};

class Peer final : DomainParticipantListener {
 public:
  explicit Peer(int domain) {
    auto loopback = std::make_shared<eprosima::fastdds::rtps::UDPv4TransportDescriptor>();
    loopback->interfaceWhiteList = {"127.0.0.1"};
    loopback->sendBufferSize = loopback->receiveBufferSize = 4 << 20;
    rtps::Locator_t localhost;
    rtps::IPLocator::setIPv4(localhost, "127.0.0.1");
    DomainParticipantQos qos;
    qos.transport().use_builtin_transports = false;
    qos.transport().user_transports = {loopback};
    qos.wire_protocol().builtin.initialPeersList.push_back(localhost);
    qos.wire_protocol().builtin.metatrafficUnicastLocatorList.push_back(localhost);
    participant_ =
        DomainParticipantFactory::get_instance()->create_participant(domain, qos, this, StatusMask::data_available());
    if (participant_ == nullptr) throw std::runtime_error("no participant");
    publisher_ = participant_->create_publisher(PUBLISHER_QOS_DEFAULT);
    subscriber_ = participant_->create_subscriber(SUBSCRIBER_QOS_DEFAULT);
  }
  ~Peer() override {
    participant_->delete_contained_entities();
    DomainParticipantFactory::get_instance()->delete_participant(participant_);
  }

  void obey(const std::string& line) {
    std::string command;
    std::string topic;
    std::istringstream words(line);
    words >> command >> topic;
    if (command == "writer") add_writer(topic_of(topic, words), words);
    if (command == "reader") add_reader(topic_of(topic, words));
    if (command == "close") publisher_->delete_datawriter(publisher_->lookup_datawriter(topic));
    if (command == "await") await(topic);
    if (command == "start") start_ = Clock::now();
    if (command == "send") send(topic, words);
  }

 private:
  Topic* topic_of(const std::string& name, std::istream& words) {
    std::string type;
    words >> type;
    if (participant_->find_type(type).empty()) participant_->register_type(TypeSupport(new RawType(type)));
    Topic*& topic = topics_[name];
    if (topic == nullptr) topic = participant_->create_topic(name, type, TOPIC_QOS_DEFAULT);
    return topic;
  }

  template <class Qos>
  static Qos plain(bool reliable) {
    Qos qos;
    qos.reliability().kind = reliable ? RELIABLE_RELIABILITY_QOS : BEST_EFFORT_RELIABILITY_QOS;
    qos.durability().kind = VOLATILE_DURABILITY_QOS;
    qos.history().depth = 50;
    qos.endpoint().history_memory_policy = rtps::DYNAMIC_RESERVE_MEMORY_MODE;
    qos.data_sharing().off();
    return qos;
  }

  void add_writer(Topic* topic, std::istream& words) {
    auto qos = plain<DataWriterQos>(false);
    qos.reliable_writer_qos().times.heartbeatPeriod = 0.1;
    for (std::string word; words >> word;) {
      if (word == "reliable") qos.reliability().kind = RELIABLE_RELIABILITY_QOS;
      if (word == "latched") qos.durability().kind = TRANSIENT_LOCAL_DURABILITY_QOS;
      if (word == "exclusive") qos.ownership().kind = EXCLUSIVE_OWNERSHIP_QOS;
    }
    publisher_->create_datawriter(topic, qos);
  }

  void add_reader(Topic* topic) { subscriber_->create_datareader(topic, plain<DataReaderQos>(true), this); }

  void await(const std::string& topic) {
    for (int tries = 0; tries < 3000; ++tries) {
      PublicationMatchedStatus readers;
      SubscriptionMatchedStatus writers;
      if (DataWriter* writer = publisher_->lookup_datawriter(topic)) writer->get_publication_matched_status(readers);
      if (DataReader* reader = subscriber_->lookup_datareader(topic)) reader->get_subscription_matched_status(writers);
      if (readers.current_count + writers.current_count > 0) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    throw std::runtime_error("nobody came to " + topic);
  }

  void send(const std::string& topic, std::istream& words) {
    constexpr std::size_t kThroughTheStamp = 12;
    double seconds = 0;
    std::streamsize size = 0;
    words >> seconds >> size;
    message_.resize(size);
    std::cin.read(message_.data(), size);
    std::this_thread::sleep_until(start_ + std::chrono::duration<double>(seconds));
    const Clock::time_point now = Clock::now();
    if (!publisher_->lookup_datawriter(topic)->write(&message_)) throw std::runtime_error("cannot write to " + topic);
    report("sent", topic, message_.substr(0, kThroughTheStamp), now);
  }

  void on_data_available(DataReader* reader) override {
    std::string message;
    for (SampleInfo info; reader->take_next_sample(&message, &info) == ReturnCode_t::RETCODE_OK;) {
      if (info.valid_data) report("got", reader->get_topicdescription()->get_name(), message);
    }
  }

  void on_publisher_discovery(DomainParticipant* /*participant*/, rtps::WriterDiscoveryInfo&& news) override {
    const std::vector<rtps::octet>& data = news.info.m_qos.m_userData.data_vec();
    report("found", news.info.topicName().to_string(), {data.begin(), data.end()});
  }

  DomainParticipant* participant_;
  Publisher* publisher_;
  Subscriber* subscriber_;
  std::map<std::string, Topic*> topics_;
  Clock::time_point start_ = Clock::now();
  std::string message_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: peer DOMAIN");
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  Peer peer(std::stoi(argv[1]));
  for (std::string line; std::getline(std::cin, line);) peer.obey(line);
} catch (const std::exception& error) {
  std::cerr << "peer: " << error.what() << '\n';
  return 1;
}
