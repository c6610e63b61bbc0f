#include "gpucost/input/prices/price_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "gpucost/core/choice.hpp"
#include "gpucost/core/dates.hpp"
#include "gpucost/core/parse.hpp"
#include "gpucost/core/problem.hpp"
#include "gpucost/io/csv.hpp"
#include "gpucost/io/files.hpp"

namespace gpucost {
namespace {

constexpr std::string_view version_line = "# gpucost prices version ";
constexpr std::string_view separators = ",;\t|";

struct Column {
  std::string_view name;
  std::string_view other_names;
};
constexpr std::array columns{
    Column{"cloud", "provider"},
    Column{"instance", "instance_type instancetype name"},
    Column{"region", "location"},
    Column{"pricing", ""},
    Column{"usd_per_hour", "price price_per_hour usd_hour usd_hr hourly_price price_usd"},
    Column{"usd_per_gpu_hour", "price_per_gpu_hour"},
    Column{"date", "as_of"},
    Column{"source", ""},
    Column{"gpu", "accelerator gpu_type"},
    Column{"gpus", "count gpu_count gpus_per_node"},
    Column{"network_gbps", ""},
    Column{"host_memory_gib", ""},
    Column{"min_nodes", ""},
    Column{"max_nodes", "nodes"},
    Column{"notes", "note comment comments remark remarks"},
};

}  // namespace

// "Price (USD)", "USD per hour" and "usd/hour" become names with underscores.
std::string_view column_named(std::string_view heading) {
  if (heading.find_first_of("0123456789") != std::string_view::npos) return {};
  std::string words = lowercase(heading);
  std::ranges::replace_if(words, [](char c) { return contains("/()$-_", {&c, 1}); }, ' ');
  std::string name;
  for (const std::string_view word : split(words, ' ')) name.append(name.empty() ? "" : "_").append(word);
  for (const Column& column : columns) {
    if (name == column.name || is_one_of(name, column.other_names)) return column.name;
  }
  return {};
}

namespace {

// A column of the user's own, such as "Owner", is passed over. One such as "Currency" must not be.
bool could_bear_on_price(std::string_view heading) {
  const auto parts = split(
      "pric cost rate usd eur cur disc unit hour month term spot gpu node net mem reg zone inst clou", ' ');
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return contains(lowercase(heading), part); });
}

bool is_header(const CsvRow& row) {
  const auto has = [&](std::string_view start) {
    return std::ranges::any_of(
        row.cells, [&](const std::string& cell) { return column_named(cell).starts_with(start); });
  };
  return has("usd_per") && (has("instance") || has("gpu"));
}

struct Header {
  char separator = ',';
  int line = 0;
};

// The header may follow a title, and tells which separator the file uses.
Header find_header(std::string_view text, const std::string& name) {
  constexpr int lines_searched = 50;
  for (int line = 1; line <= lines_searched && !text.empty(); ++line) {
    const std::string_view candidate = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(
        text.size(), candidate.size() + (text.substr(candidate.size()).starts_with("\r\n") ? 2 : 1)));
    if (std::ranges::count(candidate, '"') % 2 != 0) continue;
    for (const char separator : separators) {
      const auto rows = parse_csv(candidate, name, separator);
      if (!rows.empty() && is_header(rows[0])) return {separator, line};
    }
  }
  throw Problem(name, "no line names the columns `instance` and `usd_per_hour`",
                "add that header; a cloud's own price list goes through `gpucost prices import` first");
}

// 55,04 or 1.234,50
bool has_decimal_comma(std::string_view cell) {
  const std::size_t comma = cell.rfind(',');
  return comma != std::string_view::npos && !contains(cell.substr(comma), ".") &&
         !parse_number(replace_all(cell, "$", ""));
}

// 3.200
bool may_mark_thousands(std::string_view cell) {
  const std::size_t point = cell.rfind('.');
  return point != std::string_view::npos && !cell.starts_with("0.") && !contains(cell, ",") &&
         std::min(cell.find_first_not_of("0123456789", point + 1), cell.size()) == point + 4;
}

class RowReader {
 public:
  RowReader(const PriceFile& file, const CsvRow& header, char separator)
      : file_(file), separator_(separator) {
    std::vector<std::string_view> known;
    known.reserve(columns.size());
    for (const Column& column : columns) known.push_back(column.name);
    for (const std::string& heading : header.cells) {
      const std::string_view name = column_named(heading);
      const std::string where = fmt::format("{}:{}", file.name, header.line);
      if (name.empty() && could_bear_on_price(heading))
        throw Problem(where, fmt::format("there is no column '{:.40}'", heading), suggest(heading, known));
      if (!name.empty() && std::ranges::count(names_, name) > 0)
        throw Problem(where, fmt::format("two columns give {}", name), "keep one");
      names_.emplace_back(name.empty() ? heading : name);
    }
  }

  bool saw_decimal_comma = false;

  [[nodiscard]] PriceRow read(const CsvRow& line) {
    PriceRow row{.line = line.line};
    for (std::size_t i = 0; i < line.cells.size(); ++i) {
      if (line.cells[i].empty()) continue;
      if (i >= names_.size() || names_[i].empty()) {
        refuse(row, fmt::format("'{:.40}' is in no named column", line.cells[i]),
               "put a cell that holds the separator in quotation marks");
      }
      row.details[names_[i]] = line.cells[i];
    }
    row.cloud = take(row, "cloud");
    row.instance = take(row, "instance");
    row.region = take(row, "region");
    row.source = take(row, "source");
    row.pricing = pricing(row);
    row.date = date(row);
    for (auto& [name, text] : row.details) {
      if (name == "gpu" || name == "notes" || column_named(name).empty()) continue;
      saw_decimal_comma = saw_decimal_comma || has_decimal_comma(text);
      if (may_mark_thousands(text)) row.doubtful_number = text;
      text = fmt::format("{}", number(row, name, text));
    }
    row.price = price(row);
    return row;
  }

 private:
  [[noreturn]] void refuse(const PriceRow& row, const std::string& cause, const std::string& fix) const {
    throw Problem(file_.where(row), cause, fix);
  }

  static std::string take(PriceRow& row, const std::string& name) {
    auto entry = row.details.extract(name);
    return entry ? entry.mapped() : "";
  }

  [[nodiscard]] Pricing pricing(PriceRow& row) const {
    const std::string text = replace_all(take(row, "pricing"), " ", "-");
    const auto found =
        text.empty() || same_name(text, "ondemand") ? Pricing::on_demand : find_choice<Pricing>(text);
    if (!found)
      refuse(row, fmt::format("'{:.40}' is not a kind of pricing", text),
             "use " + one_of(names_of(Pricing{})));
    return *found;
  }

  [[nodiscard]] std::string date(PriceRow& row) const {
    const std::string text = take(row, "date");
    const auto day = parse_spreadsheet_date(text);
    if (!text.empty() && !day)
      refuse(row, fmt::format("'{:.40}' is not a date that can be read in just one way", text),
             "write it like 2027-01-31");
    return day ? date_text(*day) : "";
  }

  // Spreadsheets that write a decimal comma separate their cells with something else.
  [[nodiscard]] double number(const PriceRow& row, std::string_view name, const std::string& cell) const {
    std::string text = lowercase(cell);
    for (const std::string_view noise : {"us$", "$", "usd", " ", "\u00a0", "\u202f"})
      text = replace_all(text, noise, "");
    const std::size_t comma = text.rfind(',');
    const std::size_t point = text.rfind('.');
    if (comma != std::string::npos && (point == std::string::npos || point < comma)) {
      const bool reads_as_thousands = parse_number(text).has_value();
      if (reads_as_thousands && separator_ != ',') {
        refuse(row, fmt::format("the comma in '{:.40}' could mark decimals or thousands", cell),
               "write the number with a decimal point");
      }
      if (!reads_as_thousands) text = replace_all(replace_all(text, ".", ""), ",", ".");
    }
    const auto value = parse_number(text);
    if (!value || *value <= 0 || *value > 1e7) {
      refuse(row, fmt::format("{} is '{:.40}', not a number above zero", name, cell),
             "give a plain number; prices are in US dollars");
    }
    return *value;
  }

  [[nodiscard]] Price price(PriceRow& row) const {
    const auto whole = parse_number(take(row, "usd_per_hour"));
    const bool has_each = row.details.contains("usd_per_gpu_hour");
    if (whole.has_value() == has_each)
      refuse(row, has_each ? "it has two prices" : "it has no price",
             "give usd_per_hour or usd_per_gpu_hour");
    if (row.instance.empty() && !row.details.contains("gpu"))
      refuse(row, "it names no instance", "give one, or remove the row");
    return whole.value_or(0) * usd / hour;
  }

  const PriceFile& file_;
  char separator_;
  std::vector<std::string> names_;  // of ours, or else as the user headed it
};

void read_comment(PriceFile& file, const CsvRow& row, char separator) {
  std::string text;
  for (const std::string& cell : row.cells)
    text += (text.empty() || cell.empty() ? "" : std::string{separator, ' '}) + cell;
  if (!lowercase(text).starts_with(version_line)) {
    file.comment_lines.push_back(row.line);
    file.comments.push_back(text.starts_with('#') ? text : "# " + text);
    return;
  }
  file.is_versioned = true;
  if (parse_number(text.substr(version_line.size())) != price_file_version) {
    throw Problem(file.name,
                  fmt::format("this gpucost reads price files of version {} only", price_file_version),
                  "upgrade gpucost");
  }
}

}  // namespace

PriceFile parse_price_file(std::string_view text, const std::string& name) {
  const Header header = find_header(text, name);
  PriceFile file{.name = name, .header_line = header.line};
  std::optional<RowReader> reader;
  for (const CsvRow& row : parse_csv(text, name, header.separator)) {
    if (row.line < header.line || row.cells[0].starts_with('#')) {
      read_comment(file, row, header.separator);
    } else if (!reader) {
      reader.emplace(file, row, header.separator);
    } else if (!is_header(row)) {
      file.rows.push_back(reader->read(row));
    }
  }
  for (PriceRow& row : file.rows) {
    if (!reader.value().saw_decimal_comma) row.doubtful_number.clear();
  }
  return file;
}

PriceFile read_price_file(const std::filesystem::path& path) {
  return parse_price_file(read_text(path), path.string());
}

std::string price_file_text(PriceFile file) {
  std::ranges::stable_sort(
      file.rows, {}, [](const PriceRow& row) { return std::tie(row.instance, row.pricing, row.region); });
  std::set<std::string> details;
  for (const PriceRow& row : file.rows) {
    for (const auto& [name, value] : row.details) details.insert(name);
  }
  std::string text = fmt::format("{}{}\n", version_line, price_file_version);
  for (const std::string& comment : file.comments) text += csv_cell(comment) + "\n";
  text += "cloud,instance,region,pricing,usd_per_hour,date,source";
  for (const std::string& name : details) text += "," + csv_cell(name);
  for (PriceRow& row : file.rows) {
    const std::string price = row.price > Price{} ? fmt::format("{:.10g}", row.price.in(usd / hour)) : "";
    text += fmt::format("\n{},{},{},{},{},{},{}", csv_cell(row.cloud), csv_cell(row.instance),
                        csv_cell(row.region), name_of(row.pricing), price, row.date, csv_cell(row.source));
    for (const std::string& name : details) text += "," + csv_cell(row.details[name]);
  }
  return text + "\n";
}

}  // namespace gpucost
