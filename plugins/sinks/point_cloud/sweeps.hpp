#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "plait/correction.hpp"
#include "plait/deskew.hpp"
#include "plugins/sinks/mapping/spool.hpp"
#include "range_image.hpp"

namespace plait::point_cloud {

/// Picks the moments that one map is made of.
using Moments = std::function<bool(Stamp)>;

/// The run's returns, on disk. They are grouped into sweeps, which are half a second of one LiDAR and so move rigidly
/// under a correction, and each sweep into pieces, which are small enough to be read for one tile of the map.
class Sweeps {
 public:
  struct Packed {
    std::array<std::uint16_t, 3> position;  ///< In units, from the piece's corner.
    Eigen::half intensity;
  };
  struct Piece {
    std::size_t sweep = 0;
    Eigen::Vector3i cell;
    Eigen::AlignedBox3f bounds;  ///< Of its returns, from the cell's corner.
    mapping::Spool::Extent<Packed> returns;
  };
  struct Sweep {
    Stamp stamp = 0;
    Vec3 origin;  ///< Where the LiDAR was, on average.
    mapping::Spool::Extent<std::uint16_t> ranges;
    Pose T_map_odom;
  };

  static constexpr double kPieceEdge = 8;  ///< m.
  static constexpr float kUnit = kPieceEdge / 65536;

  Sweeps(const std::filesystem::path& folder, std::size_t lidars) : spool_(folder), open_(lidars) {}

  void add(std::size_t lidar, Stamp stamp, const DeskewedScan& scan);
  /// Closes the open sweeps.
  void flush();
  /// Sets each sweep's T_map_odom.
  void place(const Correction& correction);

  float brightest() const { return brightest_; }
  const std::vector<Piece>& pieces() const { return pieces_; }
  const std::vector<Sweep>& sweeps() const { return sweeps_; }
  Pose T_map_piece(const Piece& piece) const;
  std::vector<Packed> read(const Piece& piece) const { return spool_.read(piece.returns); }
  /// Along the odometry's axes, around the sweep's origin.
  RangeImage read(const Sweep& sweep) const { return RangeImage(spool_.read(sweep.ranges)); }

 private:
  struct Open {
    Stamp first = 0;
    Stamp last = 0;
    Vec3 first_origin = Vec3::Zero();
    Vec3 last_origin = Vec3::Zero();
    Eigen::Index size = 0;
    Eigen::ArrayX4f returns;  ///< The first `size` rows: positions from `first_origin`, and intensities.
  };

  void close(Open& open);
  void write_pieces(const Open& open);

  mapping::Spool spool_;
  std::vector<Open> open_;
  std::vector<Sweep> sweeps_;
  std::vector<Piece> pieces_;
  float brightest_ = 0;
};

}  // namespace plait::point_cloud
