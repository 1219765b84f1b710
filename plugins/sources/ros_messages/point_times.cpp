#include "plugins/sources/ros_messages/point_times.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "plait/statistics.hpp"
#include "plugins/sources/decoding/returns.hpp"

namespace plait::sources {
namespace {

using Way = SweepPattern::Kind;

constexpr std::array<double, 4> kUnits{1e9, 1e6, 1e3, 1};
constexpr std::array<std::string_view, 4> kUnitNames{"seconds", "milliseconds", "microseconds", "nanoseconds"};
constexpr Stamp kUsualPeriod = 100'000'000;
constexpr std::size_t kCloudsToSample = 5;
constexpr double kStrays = 0.005;  ///< The share of times at either end that may be wild.
constexpr double kLargestTime = 4e18;

std::string_view words_for(Way way) {
  constexpr std::array<std::string_view, 4> kWords{"their azimuth", "their column", "their order", "their azimuth"};
  return kWords.at(static_cast<std::size_t>(way));
}

/// A time that most of the cloud's points lie near: the median of a few.
double typical_time(const Cloud& cloud, const PointTime& time) {
  const std::array axes{cloud.at("x"), cloud.at("y"), cloud.at("z")};
  std::vector<double> times;
  for (std::size_t index = 0; index < cloud.size() && times.size() < 15; ++index) {
    const std::uint8_t* point = cloud.point(index);
    const auto along = [&](std::size_t axis) { return static_cast<float>(axes[axis].of(point)); };
    if (!is_return(along(0), along(1), along(2)) || !std::isfinite(time.of(point))) continue;
    times.push_back(time.of(point));
    index += cloud.size() / 15;
  }
  return times.empty() ? 0 : median(times);
}

}  // namespace

PointTimes::PointTimes(Hints& hints) {
  if (const auto way = hints.choice("point_times", {"spin", "columns", "order", "azimuth", "none"})) {
    pattern_ = SweepPattern{static_cast<Way>(*way)};
    by_field_ = false;
    pattern_given_ = true;
  }
  field_ = hints.text("point_time_field").value_or("");
  const auto unit = hints.choice("point_time_unit", {"s", "ms", "us", "ns", "sweep"});
  in_shares_ = unit == kUnits.size();
  if (unit && !in_shares_) nanoseconds_ = kUnits.at(*unit);
  if (const auto place = hints.choice("stamp", {"start", "middle", "end"})) stamp_at_ = static_cast<StampAt>(*place);
  if (const auto period = hints.number("sweep_period", 0.001, 1)) period_ = from_seconds(*period);
  const double start = hints.number("start_azimuth", -360, 360).value_or(180);
  if (pattern_) pattern_->start = static_cast<float>(start / 360);
}

PointTimes::Wish PointTimes::study(const Cloud& cloud, std::vector<LidarPoint> returns, std::optional<Stamp> age) {
  if (returns.size() < 2) return Wish::kNext;
  if (samples_.size() < kCloudsToSample) take_sample(cloud, returns, age);
  if (samples_.size() < kCloudsToSample) return Wish::kNext;
  const auto has_times = [](const Sample& sample) { return sample.latest > sample.earliest; };
  if (!pattern_ || pattern_given_ || std::ranges::any_of(samples_, has_times)) return Wish::kNone;

  // A pattern shows only that the cloud could have been swept.
  const double gap = seam_stamp_ ? to_seconds(cloud.stamp) - to_seconds(*seam_stamp_) : 0;
  const bool follows = gap > 0 && gap < 1.5 * to_seconds(time_between_clouds().value_or(kUsualPeriod));
  seam_stamp_ = cloud.stamp;
  derive_times(*pattern_, SeamTest::kPeriod, cloud, returns);
  // A pattern that does not spin takes longer to cover any surface.
  seam_.see(returns, follows, pattern_->kind == Way::kOrder ? 0.25 : 0.06);
  if (seam_.settled()) return Wish::kNone;
  return follows ? Wish::kLater : Wish::kNext;
}

void PointTimes::take_sample(const Cloud& cloud, const std::vector<LidarPoint>& returns, std::optional<Stamp> age) {
  is_livox_ = cloud.is_livox();
  field_names_ = cloud.field_names();
  has_rings_ = cloud.find({"ring"}).has_value();
  const auto field = field_.empty() ? cloud.find({"t", "time", "timestamp", "offset_time", "time_stamp", "time_offset",
                                                  "timestamps", "point_time", "point_time_offset", "stamp", "time_sec"})
                                    : cloud.at(field_);
  Sample sample{cloud.stamp, age};
  if (field && by_field_) {
    field_ = field->name;
    const PointTime time = cloud.time(field_);
    std::vector<double> times;
    // A prime stride meets every beam and every column.
    for (std::size_t i = 0; i<returns.size(); i += returns.size()> 4096 ? 7 : 1) {
      const double value = time.of(cloud.point(returns[i].offset));
      if (std::abs(value) < kLargestTime) times.push_back(value);
    }
    if (!times.empty()) sample = {cloud.stamp, age, quantile(times, kStrays), quantile(times, 1 - kStrays)};
  }
  if (sample.latest == sample.earliest && (!pattern_ || pattern_->kind == Way::kSpin)) {
    const auto found = find_pattern(cloud, returns);
    if (found && (!pattern_ || found->kind == Way::kSpin)) pattern_ = found;
  }
  samples_.push_back(sample);
}

std::string PointTimes::decide() {
  if (samples_.empty()) throw InputError("its first clouds have no points");
  const auto has_times = [](const Sample& sample) { return sample.latest > sample.earliest; };
  by_field_ = std::ranges::any_of(samples_, has_times);
  if (!by_field_) return decide_pattern();
  std::erase_if(samples_, [&](const Sample& sample) { return !has_times(sample); });
  return decide_field();
}

std::string PointTimes::decide_unit(double span) {
  // Times that start afresh in each cloud cannot last several clouds. Then they are scaled: 0 to 1, or by column.
  const Sample& last = samples_.back();
  const std::optional<Stamp> between = period_ ? period_ : time_between_clouds();
  const auto outlasts_clouds = [&](double nanoseconds) {
    return !nanoseconds_ && between > kUsualPeriod / 5 && std::abs(last.earliest) <= span &&
           span * nanoseconds > 3 * static_cast<double>(*between);
  };
  // The units are a thousand apart, so at most one makes a sweep last from a millisecond to a second.
  const auto* unit = std::ranges::find_if(kUnits, [&](double nanoseconds) {
    const double sweep = span * nanoseconds;
    return sweep < kLongestSweep && (nanoseconds_ ? nanoseconds == *nanoseconds_ : sweep >= kLongestSweep / 1000);
  });
  if (in_shares_ || (unit != kUnits.end() && outlasts_clouds(*unit))) {
    const double whole = span <= 1 ? 1 : span / (1 - 2 * kStrays);
    nanoseconds_ = static_cast<double>(between.value_or(kUsualPeriod)) / whole;
    return fmt::format("a unit of their own ({:.4g} is taken as the time from one cloud to the next)", whole);
  }
  if (unit == kUnits.end()) {
    throw InputError(fmt::format(
        "the field `{}` spans {:g} in a cloud, which is no sweep of 1 ms to 1 s in {}; name the right field and unit "
        "with the hints `point_time_field` and `point_time_unit`, or derive times with the hint `point_times`",
        field_, span, nanoseconds_ ? "the unit given" : "any unit"));
  }
  nanoseconds_ = *unit;
  return std::string(kUnitNames.at(unit - kUnits.begin()));
}

std::string PointTimes::decide_field() {
  std::vector<double> spans;
  for (const Sample& sample : samples_) spans.push_back(sample.latest - sample.earliest);
  const double span = median(spans);
  const std::string unit_name = decide_unit(span);
  const double unit = nanoseconds_.value_or(1);
  decide_origin();
  const double sweep = span * unit / (1 - 2 * kStrays);
  // If clouds come much further apart than their points span, some were not recorded.
  const std::optional<Stamp> between = time_between_clouds();
  if (between && sweep > 0.55 * static_cast<double>(*between)) cloud_period_ = between;
  const std::string how =
      fmt::format("point times are the field `{}`, in {}, and span about {:.0f} ms", field_, unit_name, sweep * 1e-6);
  const Sample& last = samples_.back();
  const double latest = last.latest * unit - (origin_ == Origin::kEpoch ? static_cast<double>(last.stamp) : 0);
  lag_ = std::llround(std::clamp(latest, -kLongestSweep, kLongestSweep));
  if (origin_ == Origin::kEpoch && !stamp_at_) return how + "; they are absolute";
  if (origin_ != Origin::kHeader) {
    origin_ = Origin::kOtherClock;
    return how + "; they are moved to the header's clock, and " + decide_stamp(sweep, StampAt::kStart);
  }
  // Times that reach back before the stamp can only be meant as they stand.
  if (!stamp_at_ && last.earliest < -0.25 * span) return how + "; they count from the header's stamp, backwards";
  return how + "; " + decide_stamp(sweep, StampAt::kStart);
}

void PointTimes::decide_origin() {
  const double unit = nanoseconds_.value_or(1);
  const auto most = [&](const auto& holds) {
    return 2 * std::ranges::count_if(samples_, holds) > std::ssize(samples_);
  };
  const bool small = most([&](const Sample& sample) { return std::abs(sample.earliest * unit) < kLongestSweep; });
  const bool near_header = most([&](const Sample& sample) {
    return std::abs(sample.earliest * unit - static_cast<double>(sample.stamp)) < kLongestSweep / 2;
  });
  // A clock that has just started, as a simulator's, gives small times too, but each cloud's follow the last one's.
  const auto stands_still = [](const Sample& a, const Sample& b) { return b.earliest < (a.earliest + a.latest) / 2; };
  const bool advances = samples_.size() > 1 && std::ranges::adjacent_find(samples_, stands_still) == samples_.end();
  if (!small || advances) origin_ = near_header ? Origin::kEpoch : Origin::kOtherClock;
}

std::optional<Stamp> PointTimes::time_between_clouds() const {
  std::vector<double> gaps;
  for (std::size_t i = 1; i < samples_.size(); ++i) {
    const double gap = static_cast<double>(samples_[i].stamp) - static_cast<double>(samples_[i - 1].stamp);
    if (gap > 0 && gap < kLongestSweep) gaps.push_back(gap);
  }
  return gaps.empty() ? std::nullopt : std::optional<Stamp>(std::llround(quantile(gaps, 0.4)));
}

std::string PointTimes::decide_pattern() {
  if (!pattern_) {
    throw InputError(fmt::format(
        "its points have no times (their fields: {}), and their order shows no scan pattern. Record again with the "
        "driver's point times on, or give the sensor a hint: `point_time_field: NAME` if a field holds them, "
        "`point_times: azimuth` for a LiDAR that spins clockwise, `point_times: order` for points in firing order, or "
        "`point_times: none` for clouds that are deskewed or simulated",
        field_names_));
  }
  if (seam_.shows_instants()) {
    pattern_->kind = Way::kInstant;
    return "its points have no times, and its clouds show no skew while the rig moves, so each is taken as a snapshot "
           "at its stamp (hint `point_times`)";
  }
  if (pattern_->kind == Way::kInstant) return "all points of a cloud are taken to be measured at its stamp";
  if (!period_) period_ = time_between_clouds().value_or(kUsualPeriod);
  const auto sweep = static_cast<double>(*period_);
  // The Velodyne driver, the usual source of clouds with rings and no times, stamps the last packet.
  return fmt::format("its points have no times, so they are derived from {}, for a sweep of {:.0f} ms; {}",
                     words_for(pattern_->kind), sweep * 1e-6,
                     decide_stamp(sweep, has_rings_ ? StampAt::kEnd : StampAt::kStart));
}

/// A cloud cannot arrive before its last point was measured, so one that is young on arrival is stamped at its end.
std::string PointTimes::decide_stamp(double sweep, StampAt usual) {
  std::string_view reason = "as the rig says";
  if (!stamp_at_ && is_livox_) {
    stamp_at_ = StampAt::kStart;
    reason = "as Livox's drivers set it";
  }
  if (!stamp_at_) {
    std::vector<double> ages;
    for (const Sample& sample : samples_) {
      if (sample.age) ages.push_back(static_cast<double>(*sample.age) / sweep);
    }
    const double age = ages.empty() ? -1 : quantile(ages, 0.5);
    const bool tells = age > -0.1 && age < 2;
    if (tells) usual = age < 0.5 ? StampAt::kEnd : StampAt::kStart;
    stamp_at_ = usual;
    reason = tells ? "going by when the clouds arrived" : "by assumption";
  }
  lag_ = std::llround(sweep) - lead_of(std::llround(sweep));
  constexpr std::array<std::string_view, 3> kPlaces{"start", "middle", "end"};
  return fmt::format("the header's stamp marks the sweep's {}, {} (hint `stamp`)",
                     kPlaces.at(static_cast<std::size_t>(*stamp_at_)), reason);
}

/// How long before its header's stamp a sweep starts.
Stamp PointTimes::lead_of(Stamp sweep) const {
  return sweep * static_cast<Stamp>(stamp_at_.value_or(StampAt::kStart)) / 2;
}

/// The last return is not the end of the sweep if the robot or its bearer blocks the view there.
Stamp PointTimes::whole_sweep(const Cloud& cloud, const PointTime& time, Stamp last_return) const {
  if (period_) return *period_;
  const double last_beam = time.of(cloud.point(cloud.size() - 1)) * nanoseconds_.value_or(1);
  const Stamp seen =
      std::max(last_return, last_beam > 0 && last_beam < kLongestSweep ? static_cast<Stamp>(last_beam) : 0);
  return cloud_period_ && seen < *cloud_period_ * 98 / 100 ? *cloud_period_ : seen;
}

Scan PointTimes::scan_by_field(const Cloud& cloud) const {
  const PointTime time = cloud.time(field_);
  const double unit = nanoseconds_.value_or(1);
  const double origin = origin_ == Origin::kHeader ? 0 : typical_time(cloud, time);
  if (std::abs(origin * unit) > kLargestTime) throw Damage("its point times are too large to be times");
  Scan scan;
  scan.stamp = cloud.stamp;
  scan.points = timed_returns(cloud, time, origin, unit);
  if (scan.points.empty()) return scan;
  if (origin_ == Origin::kEpoch) scan.stamp = std::llround(static_cast<long double>(origin) * unit);
  sort_by_time(scan);

  if (origin_ == Origin::kOtherClock) scan.stamp = cloud.stamp - lead_of(scan.points.back().offset);
  if (origin_ == Origin::kHeader) scan.stamp -= lead_of(whole_sweep(cloud, time, scan.end() - cloud.stamp));
  return scan;
}

Scan PointTimes::scan_of(const Cloud& cloud) const {
  if (by_field_ && cloud.size() > 0) return scan_by_field(cloud);
  Scan scan;
  scan.stamp = cloud.stamp - lead_of(period_.value_or(0));
  scan.points = numbered_returns(cloud);
  derive_times(pattern_.value_or(SweepPattern{}), period_.value_or(0), cloud, scan.points);
  sort_by_time(scan);
  return scan;
}

}  // namespace plait::sources
