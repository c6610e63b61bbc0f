#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "gpucost/core/parse.hpp"
#include "gpucost/core/text.hpp"
#include "gpucost/input/jobfile/harmless.hpp"
#include "gpucost/input/prices/price_file.hpp"

namespace gpucost {
namespace {

// A title is free text, so only words that are known to give a price another meaning count.
std::string_view doubtful_word_in(const std::string& title) {
  for (const std::string_view sign : {"€", "£", "¥", "₹", "₩", "a$", "c$", "per gpu", "/gpu", "per-gpu",
                                      "per card", "per accelerator", "gpu hour", "gpu-hour"}) {
    if (contains(lowercase(title), sign)) return sign;
  }
  std::string words = title;
  std::ranges::replace_if(words, [](unsigned char letter) { return std::isalpha(letter) == 0; }, ' ');
  for (const std::string_view word : split("eur euro euros gbp pounds sterling jpy yen cny rmb yuan inr "
                                           "rupees cad aud chf sek nok dkk krw brl sgd hkd "
                                           "cents thousands credits second minute day daily week weekly "
                                           "month monthly year yearly annual spot reserved",
                                           ' ')) {
    if (is_one_of(word, words)) return word;
  }
  return {};
}

void doubt_titles_and_columns(std::vector<PriceDoubt>& doubts, const PriceFile& file) {
  const auto add = [&](std::string name, std::string what, int line) {
    doubts.push_back({{std::move(name), std::move(what), fmt::format("{}:{}", file.name, line), true}});
  };
  for (std::size_t i = 0; i < file.comments.size(); ++i) {
    if (const std::string_view word = doubtful_word_in(file.comments[i]); !word.empty())
      add("title",
          fmt::format("the title says '{}', and prices are read as US dollars for an hour, on the terms of "
                      "their columns",
                      word),
          file.comment_lines[i]);
  }
  std::set<std::string> seen;
  for (const PriceRow& row : file.rows) {
    for (const auto& [heading, cell] : row.details) {
      if (!column_named(heading).empty() || is_one_of(cell, "usd $ us$") ||
          is_harmless("price_file", heading) || !seen.insert(heading).second)
        continue;
      add(heading, fmt::format("the column '{:.40}' is not read, and may change what a price means", heading),
          file.header_line);
    }
  }
}

// Knows the regions of each cloud, which no single instance is sold in all of.
class RowDoubter {
 public:
  explicit RowDoubter(const PriceFile& file) : file_(file) {}

  void add(std::vector<PriceDoubt>& doubts, const PriceRow& row) {
    constexpr double least_share_of_list = 0.2;
    const Instance* instance = catalog_.find(row.instance);
    const auto add_doubt = [&](std::string name, std::string what, std::string region) {
      doubts.push_back({{std::move(name), std::move(what), file_.where(row), true},
                        row.instance,
                        instance != nullptr ? std::string(instance->accelerator->name) : "",
                        std::move(region)});
    };
    if (!row.doubtful_number.empty())
      doubts.push_back({{row.doubtful_number,
                         fmt::format("among decimal commas, the point in '{:.40}' may mark thousands",
                                     row.doubtful_number),
                         file_.where(row), true}});
    if (instance == nullptr) return;

    // A cloud's own list is where new regions come from.
    const bool is_imported = file_.is_versioned && !row.source.empty();
    if (!is_imported && !row.region.empty() && !has_region(*instance->cloud, lowercase(row.region)))
      add_doubt(row.region, fmt::format("{:.40} is no known region of {}", row.region, instance->cloud->name),
                row.region);

    const auto& listed = catalog_.offers(*instance, Pricing::on_demand);
    if (row.pricing != Pricing::on_demand || listed.empty()) return;
    const Price list = std::ranges::min(listed, {}, &Offer::price).price;
    const auto each = row.details.find("usd_per_gpu_hour");
    const Price price = each == row.details.end() ? row.price
                                                  : parse_number(each->second).value_or(0) *
                                                        instance->topology.gpus_per_node * usd / hour;
    if (price < least_share_of_list * list) {
      add_doubt(
          row.instance,
          fmt::format("${:g} an hour is under a fifth of the list price of {}, ${:.2f}; is it for one GPU?",
                      price.in(usd / hour), row.instance, list.in(usd / hour)),
          "");
    }
  }

 private:
  bool has_region(const Cloud& cloud, const std::string& region) {
    const auto [entry, is_new] = regions_.try_emplace(&cloud);
    for (const Instance* instance : is_new ? catalog_.instances() : std::vector<const Instance*>{}) {
      if (instance->cloud != &cloud) continue;
      for (const Offer& offer : catalog_.offers(*instance, Pricing::on_demand))
        entry->second.insert(lowercase(offer.region));
    }
    return entry->second.contains(region) || entry->second.contains(std::string(every_region));
  }

  const PriceFile& file_;
  Catalog catalog_;
  std::map<const Cloud*, std::set<std::string>> regions_;
};

}  // namespace

std::vector<PriceDoubt> doubts_about(const PriceFile& file) {
  std::vector<PriceDoubt> doubts;
  doubt_titles_and_columns(doubts, file);
  RowDoubter doubter(file);
  for (const PriceRow& row : file.rows) doubter.add(doubts, row);
  return doubts;
}

}  // namespace gpucost
