// One warp sweeps one sorted row, 32 cases at a time. Lanes that hold the same class are peers, and
// the last of them updates that class's accumulator. Nothing is atomic, so results are repeatable.
#include <cub/warp/warp_scan.cuh>

#include "launch.h"

namespace ccosil::kernels::cuda {
namespace {

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xFFFFFFFF;
/// Up to this many classes, the accumulators fit in shared memory.
constexpr int kSharedClasses = 128;

struct Accumulator {
  double sum;
  int count;
  /// Where the run of equal values that last held this class starts, and the count before it.
  int run;
  int before_run;
  union {
    double extent;
    int64_t pairs;
  };
};

template <class T>
struct Case {
  T value;
  /// −1 past the end of the row.
  int code;
};

__device__ unsigned lanes_below(int lane) { return (1U << lane) - 1; }
__device__ int highest_lane(unsigned lanes) { return kWarp - 1 - __clz(lanes); }

/// The lanes that hold the same class as this one.
struct Peers {
  unsigned lanes;

  __device__ explicit Peers(int code) : lanes(__match_any_sync(kAllLanes, code)) {}
  __device__ int below(int lane) const { return __popc(lanes & lanes_below(lane)); }
  __device__ bool is_last() const { return highest_lane(lanes) == threadIdx.x; }

  /// The sum over the peers up to and including this lane.
  template <class Number>
  __device__ Number running_sum(Number x) const {
    int previous = highest_lane(lanes & lanes_below(threadIdx.x));
    for (int step = 1; step < kWarp; step *= 2) {
      const Number more = __shfl_sync(kAllLanes, x, max(previous, 0));
      const int further = __shfl_sync(kAllLanes, previous, max(previous, 0));
      if (previous < 0) continue;
      x += more;
      previous = further;
    }
    return x;
  }
};

/// Adds the warp's values to `total`, and returns what the total was before this lane's.
__device__ double sum_before(double x, double& total) {
  __shared__ cub::WarpScan<double>::TempStorage storage;
  double before;
  double all;
  cub::WarpScan<double>(storage).ExclusiveScan(x, before, 0.0, ::cuda::std::plus<>(), all);
  before += total;
  total += all;
  return before;
}

/// The block's row, without its left-out cases, and an accumulator for each class.
template <class T>
struct Row {
  int64_t first;
  int length;
  SortedRows<T> sorted;
  const int64_t* codes;
  Accumulator* accumulators;

  __device__ Row(SortedRows<T> rows, RowClasses classes, Accumulator* spilled)
      : first(blockIdx.x * rows.width), length(rows.width), sorted(rows), codes(classes.codes) {
    __shared__ Accumulator shared_accumulators[kSharedClasses];
    accumulators =
        spilled == nullptr
            ? shared_accumulators
            : spilled + (((int64_t{blockIdx.y} * gridDim.x) + blockIdx.x) * classes.classes);
    for (int code = threadIdx.x; code < classes.classes; code += kWarp)
      accumulators[code] = {0, 0, -1, 0, {0}};
    for (int64_t k = 0; k < classes.left_out.columns; ++k) {
      const int64_t column = classes.left_out.data[(blockIdx.x * classes.left_out.columns) + k];
      length -= column >= 0 && column < rows.width ? 1 : 0;
    }
    length = max(length, 0);
    __syncwarp();
  }

  __device__ int64_t index(int step, bool upwards) const {
    return first + (upwards ? length - 1 - step : step);
  }

  /// Calls `visit(step, case)` on all lanes. Loads run two rounds ahead, to hide their latency.
  template <class Visit>
  __device__ void sweep(bool upwards, Visit visit) const {
    const auto column_at = [&](int step) {
      return step < length ? sorted.columns[index(step, upwards)] : -1;
    };
    const auto case_at = [&](int step, int column) {
      return column < 0
                 ? Case<T>{0, -1}
                 : Case<T>{sorted.values[index(step, upwards)], static_cast<int>(codes[column])};
    };
    const int lane = threadIdx.x;
    Case<T> next = case_at(lane, column_at(lane));
    int column = column_at(lane + kWarp);
    for (int step = lane; step - lane < length; step += kWarp) {
      const Case<T> current = next;
      next = case_at(step + kWarp, column);
      column = column_at(step + (2 * kWarp));
      visit(step, current);
      __syncwarp();
    }
  }

  /// Reads the accumulator of a lane's class. After this, the last peer may write it.
  __device__ Accumulator read(int code) const {
    const Accumulator accumulator = accumulators[max(code, 0)];
    __syncwarp();
    return accumulator;
  }
};

/// Tracks runs of equal values across the rounds of a sweep.
template <class T>
struct Runs {
  T last_value = 0;
  int start = 0;
  /// The lane where this lane's run starts, or −1 if that was in an earlier round.
  int lane = 0;

  __device__ void advance(int step, T value) {
    const T previous_value = __shfl_up_sync(kAllLanes, value, 1);
    const bool starts = step == 0 || value != (threadIdx.x == 0 ? last_value : previous_value);
    lane = highest_lane(__ballot_sync(kAllLanes, starts) & ((2U << threadIdx.x) - 1));
    last_value = __shfl_sync(kAllLanes, value, kWarp - 1);
    start = at_start(step, start);
  }

  /// `x` as the start of this lane's run has it. `earlier` is this call's result a round ago.
  template <class Number>
  __device__ Number at_start(Number x, Number earlier) const {
    const Number entry = __shfl_sync(kAllLanes, x, max(lane, 0));
    const Number carried = __shfl_sync(kAllLanes, earlier, kWarp - 1);
    return lane < 0 ? carried : entry;
  }

  /// Counts this round into `accumulator`, and returns the class's cases before this lane's run.
  __device__ int count_into(Accumulator& accumulator, Peers peers) const {
    if (accumulator.run != start)
      accumulator.before_run = accumulator.count + peers.below(max(lane, 0));
    accumulator.run = start;
    accumulator.count += __popc(peers.lanes);
    return accumulator.before_run;
  }
};

template <class T>
__global__ void __launch_bounds__(kWarp)
    sweep_extents(SortedRows<T> sorted, RowClasses classes, Accumulator* spilled, double* out) {
  const Row<T> row(sorted, classes, spilled);
  // Levels are measured from the row's maximum, which keeps the sums small.
  const double origin = sorted.values[row.first];
  double total = 0;
  bool finite = true;
  row.sweep(/*upwards=*/false, [&](int step, Case<T> entry) {
    const double level = entry.code < 0 ? 0 : entry.value - origin;
    finite = finite && isfinite(level);
    const Peers peers(entry.code);
    Accumulator accumulator = row.read(entry.code);
    const double own_through = accumulator.sum + peers.running_sum(level);
    const double other_sum = sum_before(level, total) - (own_through - level);
    const int others = step - accumulator.count - peers.below(threadIdx.x);
    accumulator.extent +=
        peers.running_sum(others == 0 ? 0 : max(other_sum - (others * level), 0.0));
    accumulator.sum = own_through;
    accumulator.count += __popc(peers.lanes);
    if (entry.code >= 0 && peers.is_last()) row.accumulators[entry.code] = accumulator;
  });
  finite = __all_sync(kAllLanes, finite);
  for (int code = threadIdx.x; code < classes.classes; code += kWarp) {
    out[(blockIdx.x * classes.classes) + code] = finite ? row.accumulators[code].extent : NAN;
  }
}

/// Counts the pairs that are in strictly the right order; all others are violated.
template <class T>
__global__ void __launch_bounds__(kWarp)
    sweep_counts(SortedRows<T> sorted, RowClasses classes, Accumulator* spilled, int64_t* out) {
  const Row<T> row(sorted, classes, spilled);
  Runs<T> runs;
  row.sweep(/*upwards=*/true, [&](int step, Case<T> entry) {
    runs.advance(step, entry.value);
    const Peers peers(entry.code);
    Accumulator accumulator = row.read(entry.code);
    const int own = runs.count_into(accumulator, peers);
    accumulator.pairs += peers.running_sum(int64_t{runs.start - own});
    if (entry.code >= 0 && peers.is_last()) row.accumulators[entry.code] = accumulator;
  });
  for (int code = threadIdx.x; code < classes.classes; code += kWarp) {
    const Accumulator& accumulator = row.accumulators[code];
    out[(blockIdx.x * classes.classes) + code] =
        (int64_t{accumulator.count} * (row.length - accumulator.count)) - accumulator.pairs;
  }
}

/// Writes the two halves of each gradient, in sorted order. Downwards: minus its class's weight for
/// each other-class case above it. Upwards: the weights of the other-class cases below it.
template <class T>
__global__ void __launch_bounds__(kWarp)
    sweep_gradients(SortedRows<T> sorted, RowClasses classes, Accumulator* spilled,
                    const double* weights, T* halves) {
  const Row<T> row(sorted, classes, spilled);
  const bool upwards = blockIdx.y == 1;
  T* const out = halves + (blockIdx.y * sorted.rows * sorted.width);
  Runs<T> runs;
  double total = 0;
  double before_run = 0;
  row.sweep(upwards, [&](int step, Case<T> entry) {
    const double weight = entry.code < 0 ? 0 : weights[(blockIdx.x * classes.classes) + entry.code];
    runs.advance(step, entry.value);
    if (upwards) before_run = runs.at_start(sum_before(weight, total), before_run);
    const Peers peers(entry.code);
    Accumulator accumulator = row.read(entry.code);
    const int own = runs.count_into(accumulator, peers);
    if (entry.code < 0) return;
    if (peers.is_last()) row.accumulators[entry.code] = accumulator;
    out[row.index(step, upwards)] =
        upwards ? before_run - (weight * own) : -weight * (runs.start - own);
  });
  for (int position = row.length + threadIdx.x; position < sorted.width; position += kWarp)
    out[row.first + position] = 0;
}

constexpr int kThreads = 256;

/// Separate from the sweep, so that the few rows being scattered at a time stay in the cache.
template <class T>
__global__ void unsort(SortedRows<T> sorted, const T* halves, T* out) {
  const int64_t count = sorted.rows * sorted.width;
  const int64_t k = (int64_t{blockIdx.x} * kThreads) + threadIdx.x;
  if (k < count) out[k - (k % sorted.width) + sorted.columns[k]] = halves[k] + halves[count + k];
}

Accumulator* allocate_spilled(int64_t sweeps, RowClasses classes, const Queue& queue) {
  if (classes.classes <= kSharedClasses) return nullptr;
  return static_cast<Accumulator*>(queue.scratch(sweeps * classes.classes * sizeof(Accumulator)));
}

}  // namespace

template <class T>
void RowSweeps<T>::count_violations(SortedRows<T> sorted, RowClasses classes, int64_t* out,
                                    const Queue& queue) {
  sweep_counts<<<sorted.rows, kWarp, 0, queue.stream>>>(
      sorted, classes, allocate_spilled(sorted.rows, classes, queue), out);
}

template <class T>
void RowSweeps<T>::sum_extents(SortedRows<T> sorted, RowClasses classes, double* out,
                               const Queue& queue) {
  sweep_extents<<<sorted.rows, kWarp, 0, queue.stream>>>(
      sorted, classes, allocate_spilled(sorted.rows, classes, queue), out);
}

template <class T>
void RowSweeps<T>::gradients(SortedRows<T> sorted, RowClasses classes, const double* weights,
                             T* out, const Queue& queue) {
  const int64_t count = sorted.rows * sorted.width;
  auto* halves = static_cast<T*>(queue.scratch(2 * count * sizeof(T)));
  sweep_gradients<<<dim3(sorted.rows, 2), kWarp, 0, queue.stream>>>(
      sorted, classes, allocate_spilled(2 * sorted.rows, classes, queue), weights, halves);
  unsort<<<ceil_div(kThreads, count), kThreads, 0, queue.stream>>>(sorted, halves, out);
}

template struct RowSweeps<float>;
template struct RowSweeps<double>;

}  // namespace ccosil::kernels::cuda
