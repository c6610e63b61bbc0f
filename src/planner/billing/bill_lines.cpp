#include "gpucost/planner/billing/bill_lines.hpp"

#include "gpucost/core/choice.hpp"

namespace gpucost {

std::vector<BillLine> bill_lines(const Plan& plan) {
  if (!plan.is_timed() || !plan.is_priced()) return {};
  const Bill& bill = plan.bill;
  const Timeline timeline = bill.timeline(plan.training);
  const Seconds wall_time = timeline.total();
  const Dollars hourly = bill.rental().price * hour;

  std::vector<BillLine> lines;
  for (const Period period : Timeline::parts())
    lines.push_back({name_of(period), timeline[period].in(hour), "h", hourly});
  const Cloud* cloud = bill.rental().cloud;
  const auto of_all_runs = [&] {
    for (BillLine& line : lines) line.quantity *= plan.repeats.runs;
    return lines;
  };
  if (cloud == nullptr) return of_all_runs();

  lines.push_back(
      {"billing_minimum", (billed_time(bill.rental(), wall_time) - wall_time).in(hour), "h", hourly});
  const auto add_storage = [&](std::string_view item, Bytes size, std::optional<StoragePrice> price) {
    lines.push_back({item, size.in(GB)*wall_time.in(month), "GB-month",
                     price ? std::optional(*price * GB * month) : std::nullopt});
  };
  add_storage("disk", bill.disk(), cloud->disk);
  add_storage("checkpoint_storage", bill.stored(), cloud->storage);
  return of_all_runs();
}

}  // namespace gpucost
