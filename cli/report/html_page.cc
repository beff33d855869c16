#include "cli/report/html_page.h"

#include <fmt/format.h>

#include "cli/report/formatting.h"

namespace warmstone {
namespace {

constexpr std::string_view kPageHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body{margin:0 auto;padding:28px 16px 64px;max-width:1080px;background:#fff;color:#1f2328;
 font:15px/1.55 system-ui,Helvetica,Arial,sans-serif;overflow-wrap:break-word;
 -webkit-text-size-adjust:100%}
h1{font-size:clamp(22px,4vw,30px);line-height:1.2;margin:4px 0 8px}
h2{font-size:21px;line-height:1.3;margin:44px 0 14px;padding-bottom:6px;
 border-bottom:1px solid #d0d7de}
h3,summary{font-size:15px;font-weight:600;margin:24px 0 8px}
summary{cursor:pointer}
p{max-width:78ch;margin:8px 0}
.muted,.note{color:#57606a}
.note{font-size:13px;margin:4px 0;max-width:none}
.notice{max-width:none;padding:9px 14px;border-left:4px solid #d4a72c;background:#fff8e1}
.notice.answer{border-color:#1a7f37;background:#dafbe1;font-size:17px}
.notice.failure{border-color:#cf222e;background:#ffebe9}
.tag{padding:1px 8px;border-radius:10px;font-size:12px;font-weight:600;white-space:nowrap;
 background:#fff1c2;color:#7d4e00}
.findings{list-style:none;padding:0;margin:0}
.findings li{display:flex;gap:2px 12px;align-items:baseline;padding:7px 0;
 border-top:1px solid #eaeef2}
.findings li:first-child{border:0}
.findings .tag{flex:none;width:100px;text-align:center;background:#eaeef2;color:#57606a}
.findings .yes{background:#d8ecfa;color:#054f7d}
.findings .no{background:#ffe2d1;color:#8f3a00}
.charts{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(400px,100%),1fr));gap:16px;
 align-items:start;margin-top:16px}
figure{margin:0;max-width:560px;border:1px solid #d0d7de;border-radius:8px;overflow:hidden;
 break-inside:avoid}
.charts h3{margin-top:8px}
.charts>div{min-width:0}
nav{margin:16px 0}
nav ol{margin:6px 0}
a{color:#0969da;text-decoration:none}
svg{display:block;width:100%;height:auto}
.scroll{overflow-x:auto;margin-bottom:8px}
table{border-collapse:collapse;font-size:13.5px;font-variant-numeric:tabular-nums}
th,td{padding:4px 7px;text-align:right;white-space:nowrap}
th{color:#57606a;font-weight:600;border-bottom:1px solid #8c959f;vertical-align:bottom;
 white-space:normal}
.text{text-align:left}
.results,.prose{width:100%}
.prose td{vertical-align:top;line-height:1.35;border-bottom:1px solid #eaeef2}
.prose .text{white-space:normal}
tr.group td{border-top:1px solid #d0d7de}
tbody tr:hover{background:#f6f8fa}
.swatch{display:inline-block;width:9px;height:9px;border-radius:2px;margin-right:6px}
.bars td:last-child{width:230px}
.bar{float:left;height:11px;margin:5px 8px 0 0;border-radius:2px;background:#0072b2}
pre{padding:10px 12px;border-radius:6px;background:#f6f8fa;font-size:12.5px;white-space:pre-wrap}
dl{display:grid;grid-template-columns:fit-content(40%) 1fr;gap:4px 18px;margin:0;font-size:14px}
dt{color:#57606a}
dd{margin:0;overflow-wrap:anywhere}
@media (max-width:560px){.findings li{flex-direction:column}table{font-size:12px}
 th,td{padding:4px 5px}.text{white-space:normal}.swatch{display:none}.prose td:first-child{width:45%}}
</style>
)";

}  // namespace

std::string HtmlPage(const std::string& title, const std::string& body_html) {
  return fmt::format("{}{}</head>\n<body>\n{}</body>\n</html>\n", kPageHead,
                     Element("title", title + " · Warmstone"), body_html);
}

std::string Element(std::string_view tag, std::string_view text, std::string_view style) {
  const std::string attribute = style.empty() ? "" : fmt::format(" class=\"{}\"", style);
  return fmt::format("<{0}{1}>{2}</{0}>\n", tag, attribute, EscapeMarkup(text));
}

std::string TableHtml(const ReportTable& table, std::string_view style,
                      const CellMarkup& before_cell) {
  const auto alignment = [&table](size_t column) {
    return column < table.text_columns ? " class=\"text\"" : "";
  };
  std::string html = fmt::format("<div class=\"scroll\"><table class=\"{}\">\n<thead><tr>", style);
  for (size_t i = 0; i < table.headings.size(); ++i) {
    html += fmt::format("<th{}>{}</th>", alignment(i), EscapeMarkup(table.headings[i]));
  }
  html += "</tr></thead>\n<tbody>\n";
  for (size_t index = 0; index < table.rows.size(); ++index) {
    const ReportTable::Row& row = table.rows[index];
    html += row.starts_group ? "<tr class=\"group\">" : "<tr>";
    for (size_t i = 0; i < row.cells.size(); ++i) {
      html += fmt::format("<td{}>{}{}</td>", alignment(i), before_cell ? before_cell(index, i) : "",
                          EscapeMarkup(row.cells[i]));
    }
    html += "</tr>\n";
  }
  html += "</tbody></table></div>\n";
  for (const std::string& note : table.notes) html += Element("p", note, "note");
  return html;
}

}  // namespace warmstone
