#pragma once

#include <string_view>

namespace ccosil::report {

constexpr std::string_view kStyle = R"(
body{margin:0;background:#f3f4f7;color:#1d2430;font:15px/1.45 system-ui,sans-serif}
main{max-width:1160px;margin:auto;padding:24px 16px}
h1{margin:0;font-size:26px;overflow-wrap:anywhere}
h2{margin:0;font-size:17px}
p{margin:4px 0 12px;color:#566072;font-size:14px}
.figures,.cards{display:grid;gap:14px;margin-top:14px}
.figures{grid-template-columns:repeat(auto-fit,minmax(200px,1fr))}
.cards{grid-template-columns:repeat(auto-fit,minmax(min(440px,100%),1fr))}
.figures div,section{background:#fff;border-radius:8px;padding:14px 18px;min-width:0;box-shadow:0 1px 2px #0002}
.figures div{color:#566072;font-size:14px}
.figures b{display:block;color:#1d2430;font-size:24px}
.figures small{display:block;margin-top:6px;padding-top:6px;border-top:1px solid #e8eaef;font-size:13px}
h3{margin:14px 0 0;font-size:15px;overflow-wrap:anywhere}
.scroll{overflow-x:auto}
.signed{width:14%;min-width:70px}
.signed div{height:12px;border-radius:2px}
.match{font-weight:700}
.total td{border-top:1px solid #d5d9e1}
section{display:flex;flex-direction:column}
.wide{grid-column:1/-1}
.wide .cards{margin:0}
svg{display:block;width:100%;margin:auto}
.boxed{border:1px solid #e1e4ea;border-radius:4px;box-sizing:border-box}
text{font-size:12px;fill:#434c5c;dominant-baseline:central;unicode-bidi:isolate}
.mid{text-anchor:middle}
.end{text-anchor:end}
.count{pointer-events:none;fill:#1d2430}
.light{fill:#fff}
.tag{font-weight:700;fill:#111;stroke:#fff;stroke-width:3.5px;stroke-linejoin:round;paint-order:stroke}
.rule{stroke:#e8eaef}
.guide{stroke:#8a93a3;stroke-dasharray:4}
.line{fill:none;stroke:#0072b2;stroke-width:2}
.dots{fill-opacity:.7}
.legend{display:flex;flex-wrap:wrap;gap:2px 14px;margin-top:10px;font-size:13px}
.legend i{display:inline-block;width:10px;height:10px;margin-right:5px;border-radius:50%}
table{width:100%;border-collapse:collapse;font-size:14px;font-variant-numeric:tabular-nums}
th,td{padding:2px 8px;text-align:left;overflow-wrap:anywhere}
th{border-bottom:1px solid #d5d9e1;overflow-wrap:normal}
h3~* td:nth-child(-n+2){white-space:nowrap}
.number{text-align:right;white-space:nowrap}
.bar{width:30%}
.bar div{height:12px;border-radius:2px;background:#0072b2}
.rows tr:nth-child(odd) td{background:#f7f8fa}
)";

}  // namespace ccosil::report
