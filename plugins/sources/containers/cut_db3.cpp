// SQLite finds rows through a tree whose inner pages may lie far behind them, so a cut can hide rows that are still
// there, even all of them. This reads the leaves directly: https://www.sqlite.org/fileformat2.html
#include "plugins/sources/containers/cut_db3.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "plugins/sources/decoding/file.hpp"

namespace plait::sources {
namespace {

constexpr std::uint8_t kTableLeaf = 0x0D;

std::uint64_t big_endian(Bytes bytes) {
  std::uint64_t value = 0;
  for (const std::uint8_t byte : bytes) value = value << 8U | byte;
  return value;
}

std::uint64_t read_varint(Cursor& cursor) {
  std::uint64_t value = 0;
  for (int i = 0; i < 8; ++i) {
    const auto byte = cursor.read<std::uint8_t>();
    value = value << 7U | (byte & 0x7FU);
    if (byte < 0x80) return value;
  }
  return value << 8U | cursor.read<std::uint8_t>();
}

/// Ids and times are never negative.
std::int64_t read_integer_column(Cursor& cursor, std::uint64_t type) {
  constexpr std::array kSizes{1, 2, 3, 4, 6, 8};
  if (type == 8 || type == 9) return type == 9 ? 1 : 0;
  if (type == 0 || type > kSizes.size()) throw Damage("it is a row of another table");
  return static_cast<std::int64_t>(std::min<std::uint64_t>(big_endian(cursor.take(kSizes.at(type - 1))), kLatestTime));
}

std::uint64_t page_size_of(File& file) {
  const std::uint64_t size = big_endian(file.view(16, 2));
  return size == 1 ? 65536 : size;
}

class CutDb3 final : public Container {
 public:
  CutDb3(const std::filesystem::path& path, const std::map<std::int64_t, Channel>& topics)
      : file_(path), page_size_(page_size_of(file_)), usable_(page_size_ - file_.view(20, 1)[0]) {
    if (usable_ < 480 || usable_ > page_size_) throw Damage("its header is damaged");
    for (const auto& [id, channel] : topics) {
      channel_of_id_[id] = channels().size();
      add_channel(channel);
    }
    // The first page holds the schema.
    for (std::uint64_t page = page_size_; page + page_size_ <= file_.size(); page += page_size_) add_rows(page);
    std::ranges::sort(rows_, {}, &Row::order);
    // A page that is no longer in use may hold copies.
    const auto same = [](const Row& a, const Row& b) { return a.order() == b.order(); };
    rows_.erase(std::unique(rows_.begin(), rows_.end(), same), rows_.end());
  }

  std::vector<std::string> notes() const override { return {kCutDb3Note}; }

  void list(const Visitor& visit) override {
    for (const Row& row : rows_) visit(row.channel, row.recorded);
  }

  void select(const std::vector<bool>& wanted, const Interval& interval) override {
    wanted_ = wanted;
    selected_ = interval;
    next_ = 0;
  }

  std::optional<Packet> next() override {
    while (next_ < rows_.size()) {
      const Row& row = rows_[next_++];
      if (!selected_.holds(row.recorded) || !wanted_[row.channel]) continue;
      if (const auto data = read_data(row)) return Packet{row.channel, row.recorded, *data};
    }
    file_.release();
    buffer_ = {};
    return std::nullopt;
  }

 private:
  struct Row {
    Stamp recorded = 0;
    std::uint64_t id = 0;
    std::size_t channel = 0;
    std::uint64_t size = 0;
    std::uint64_t begin = 0;     ///< Of the data's first part, which lies in the leaf.
    std::uint64_t in_leaf = 0;   ///< Its size.
    std::uint64_t overflow = 0;  ///< The page on which the rest starts.

    std::tuple<Stamp, std::uint64_t> order() const { return {recorded, id}; }
  };

  void add_rows(std::uint64_t position) {
    const Bytes page = file_.view(position, usable_);
    const std::uint64_t cells = big_endian(page.subspan(3, 2));
    if (page[0] != kTableLeaf || 8 + 2 * cells > usable_) return;
    for (std::uint64_t cell = 0; cell < cells; ++cell) {
      try {
        add_row(page, position, std::min(big_endian(page.subspan(8 + 2 * cell, 2)), usable_));
      } catch (const Damage&) {
        return;  // A page holds the rows of one table.
      }
    }
  }

  /// How much of a row of this size lies in its leaf.
  std::uint64_t local_size(std::uint64_t size) const {
    const std::uint64_t most = usable_ - 35;
    const std::uint64_t least = (usable_ - 12) * 32 / 255 - 23;
    if (size <= most) return size;
    const std::uint64_t filling = least + (size - least) % (usable_ - 4);
    return filling <= most ? filling : least;
  }

  /// A message has the columns id (null, as it is the row's own), topic_id, timestamp and data.
  void add_row(Bytes page, std::uint64_t position, std::uint64_t offset) {
    Cursor cell(page.subspan(offset));
    const std::uint64_t size = read_varint(cell);
    Row row{.id = read_varint(cell)};
    Cursor values(cell.take(local_size(size)));
    const std::uint64_t end = position + usable_ - cell.remaining();
    if (size > values.remaining()) row.overflow = big_endian(cell.take(4));

    const std::uint64_t beyond_leaf = size - values.remaining();
    Cursor types(values.take(std::uint64_t{values.read<std::uint8_t>()} - 1));
    const std::array columns{read_varint(types), read_varint(types), read_varint(types), read_varint(types)};
    const auto channel = channel_of_id_.find(read_integer_column(values, columns[1]));
    row.recorded = read_integer_column(values, columns[2]);
    row.in_leaf = values.remaining();
    row.begin = end - row.in_leaf;
    row.size = row.in_leaf + beyond_leaf;
    if (columns[0] != 0 || columns[3] != 12 + 2 * row.size) throw Damage("it is a row of another table");
    if (channel == channel_of_id_.end() || row.size > std::min<std::uint64_t>(file_.size(), kMaxMessageBytes)) return;
    claimed_ += row.size;
    if (claimed_ > 2 * file_.size()) throw Damage("its rows share pages");
    row.channel = channel->second;
    widen_interval({row.recorded, row.recorded});
    rows_.push_back(row);
  }

  /// Nothing if the cut took a part of it.
  std::optional<Bytes> read_data(const Row& row) {
    const std::span<std::uint8_t> data = buffer_.room(row.size);
    std::ranges::copy(file_.view(row.begin, row.in_leaf), data.begin());
    std::uint64_t page = row.overflow;
    for (auto rest = data.subspan(row.in_leaf); !rest.empty();) {
      if (page == 0 || page * page_size_ > file_.size()) return std::nullopt;
      const Bytes bytes = file_.view((page - 1) * page_size_, std::min<std::uint64_t>(usable_, 4 + rest.size()));
      page = big_endian(bytes.first(4));
      std::ranges::copy(bytes.subspan(4), rest.begin());
      rest = rest.subspan(bytes.size() - 4);
    }
    return data;
  }

  File file_;
  std::uint64_t page_size_;
  std::uint64_t usable_;  ///< Of a page.
  std::map<std::int64_t, std::size_t> channel_of_id_;
  std::vector<Row> rows_;
  std::uint64_t claimed_ = 0;  ///< By all rows together.

  std::vector<bool> wanted_;
  Interval selected_;
  std::size_t next_ = 0;
  Buffer buffer_;
};

}  // namespace

bool lacks_pages(const std::filesystem::path& path) {
  File file(path);
  const std::uint64_t page_size = page_size_of(file);
  return file.size() < page_size * big_endian(file.view(28, 4));
}

std::unique_ptr<Container> open_cut_db3(const std::filesystem::path& path,
                                        const std::map<std::int64_t, Channel>& topics) {
  return std::make_unique<CutDb3>(path, topics);
}

}  // namespace plait::sources
