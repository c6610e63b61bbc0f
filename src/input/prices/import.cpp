#include "gpucost/input/prices/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "gpucost/core/choice.hpp"
#include "gpucost/core/dates.hpp"
#include "gpucost/core/problem.hpp"
#include "gpucost/core/readable.hpp"

namespace gpucost {
namespace {

using Key = std::tuple<std::string, std::string, Pricing>;
Key key_of(const PriceRow& row) { return {lowercase(row.instance), lowercase(row.region), row.pricing}; }

std::optional<Price> price_in(const std::vector<Offer>& offers, std::string_view region) {
  const auto found = std::ranges::find(offers, region, &Offer::region);
  return found != offers.end() && !found->derived ? std::optional(found->price) : std::nullopt;
}

// The largest real change in the tables is a cut of 44%, and the dearest GPU costs $27 an hour.
std::string why_implausible(const PriceRow& row, const Instance& instance, const Catalog& catalog,
                            const std::map<Key, Price>& quoted) {
  constexpr double largest_change = 4;
  constexpr Price dearest_gpu = 100 * usd / hour;
  const bool is_plain =
      row.region.size() <= 40 &&
      row.region.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") ==
          std::string::npos;
  if (row.region.empty() || row.region.starts_with('-') || !is_plain) return "that is not a region's name";
  if (row.price <= Price{}) return "its price is zero or missing";
  if (row.price > instance.topology.gpus_per_node * dearest_gpu)
    return readable(row.price) + " looks like a placeholder";

  const auto& known = catalog.offers(instance, Pricing::on_demand);
  std::optional<Price> usual = price_in(known, row.region);
  if (!usual && !known.empty()) usual = std::ranges::min(known, {}, &Offer::price).price;
  if (row.pricing == Pricing::on_demand) {
    const bool is_far = usual && (row.price > largest_change * *usual || largest_change * row.price < *usual);
    return is_far ? fmt::format("{} is far from the known {}", readable(row.price), readable(*usual)) : "";
  }
  const auto listed = quoted.find({lowercase(row.instance), lowercase(row.region), Pricing::on_demand});
  const auto on_demand = listed != quoted.end() ? listed->second : price_in(known, row.region);
  if (on_demand && row.price > *on_demand)
    return fmt::format("{} at {} is above on-demand", name_of(row.pricing), readable(row.price));
  if (usual && 50 * row.price < *usual)
    return fmt::format("{} at {} looks like a bid floor", name_of(row.pricing), readable(row.price));
  return "";
}

void keep_plausible(Quotes& quotes, const PriceList& list) {
  std::map<Key, Price> quoted;
  for (const PriceRow& row : quotes.rows) quoted.emplace(key_of(row), row.price);
  std::erase_if(quotes.rows, [&](PriceRow& row) {
    const Instance& instance = *list.catalog.find(row.instance);
    row.instance = instance.name;
    row.cloud = instance.cloud->name;
    if (!list.cloud.empty() && !row.cloud.starts_with(lowercase(list.cloud)) &&
        !(row.cloud == "sagemaker" && same_name(list.cloud, "aws"))) {
      throw Problem("--cloud",
                    fmt::format("it is {}, but {} in {} is an instance of {}", list.cloud, row.instance,
                                list.name, row.cloud),
                    "correct it, or leave it out");
    }
    const std::string why = why_implausible(row, instance, list.catalog, quoted);
    if (!why.empty()) quotes.skip(row.instance, row.region, why);
    return !why.empty();
  });
}

double size_of_change(const PriceChange& change) {
  return change.before ? std::abs(std::log(change.row.price / *change.before)) : 0;
}

}  // namespace

Import import_prices(const PriceList& list, PriceFile file, const std::string& date) {
  Quotes quotes = read_quotes(list);
  keep_plausible(quotes, list);
  Catalog before;
  lay_over(before, file);
  std::map<Key, std::size_t> rows;
  for (std::size_t i = 0; i < file.rows.size(); ++i) rows[key_of(file.rows[i])] = i;

  Import result;
  for (PriceRow& row : quotes.rows) {
    if (!parse_date(row.date)) row.date = date;
    const auto [entry, is_new] = rows.try_emplace(key_of(row), file.rows.size());
    if (is_new) file.rows.emplace_back();
    PriceRow& stored = file.rows[entry->second];
    if (!is_new && (stored.source.empty() || stored.date > row.date)) {
      quotes.skip(row.instance, row.region,
                  stored.source.empty() ? "your own price is kept" : "the file has a newer price");
      continue;
    }
    row.details = stored.details;
    row.details.erase("usd_per_gpu_hour");
    stored = row;
    PriceChange change{row, price_in(before.offers(*before.find(row.instance), row.pricing), row.region)};
    if (change.before && size_of_change(change) < 1e-4) {
      ++result.unchanged;
    } else {
      result.changes.push_back(std::move(change));
    }
  }
  std::ranges::stable_sort(result.changes, std::greater{}, size_of_change);
  result.file = std::move(file);
  result.skipped = std::move(quotes.skipped);
  return result;
}

}  // namespace gpucost
