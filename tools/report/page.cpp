#include "tools/report/page.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "plait/output.hpp"
#include "tools/report/assets.hpp"

namespace plait::report {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>Plait</title>
<style>{}</style>
</head>
<body>
<noscript>This report needs JavaScript to draw itself.</noscript>
<script id="data" type="application/json">{}</script>
)";

}  // namespace

void write_page(const std::filesystem::path& file, const nlohmann::json& data,
                const std::vector<std::string_view>& scripts) {
  const auto escape = [](char c) { return c == '<' ? std::string("\\u003c") : std::string(1, c); };
  std::string inert;
  for (const char c : data.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)) inert += escape(c);

  std::string page = fmt::format(kHead, assets().style, inert);
  page += fmt::format("<script>{}</script>\n", assets().charts);
  for (const auto script : scripts) page += fmt::format("<script>{}</script>\n", script);
  write_file(file, page + "</body>\n</html>\n");
}

void to_json(nlohmann::json& json, const Table& table) {
  json = {{"title", table.title}, {"header", table.header}, {"notes", table.notes}, {"rows", nlohmann::json::array()}};
  for (const auto& row : table.rows) {
    auto& cells = json["rows"].emplace_back(nlohmann::json::array());
    for (const auto& cell : row) {
      cells.push_back({{"text", cell.text}, {"best", cell.best}, {"failed", cell.failed}, {"link", cell.link}});
    }
  }
}

}  // namespace plait::report
