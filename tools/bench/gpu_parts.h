#pragma once

// The parts of bench_gpu that have files of their own. Each prints a Markdown table.
namespace ccosil::bench {

void benchmark_search();
void benchmark_fits();

}  // namespace ccosil::bench
