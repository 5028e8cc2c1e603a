// Running on many threads, with the result that one thread would give.
//
// The run on one thread is the definition, with all its checks. Helpers (see Gpu) try the same work side by side, each
// under a guard that stops any access by which one workgroup or wave could affect another. If all of them get through,
// no order of the work could have given other values or a fault, so their result is adopted. If anything stops one, be
// it a guard, a fault or the clock, all that they did is dropped, and one thread does the work. So the first fault, and
// the order of atomics, are always that thread's.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>

#include "sim/workgroup.h"

namespace kiln::sim {

// How many helpers are of use for so many workgroups or waves. Below 2, none are.
unsigned count_helpers(const Gpu& gpu, uint64_t items);

// Helper 0 runs on the calling thread. A long task should give up once `has_failed` is set.
using HelperTask = std::function<void(unsigned helper, uint64_t item, const std::atomic<bool>& has_failed)>;

// Runs the task for each item. False if it threw a Fault for any.
bool share_out(unsigned helpers, uint64_t items, const HelperTask& task);

// Takes the counters, profiles and loads of the helpers' Gpus, on which these copies of the shader ran. It takes
// nothing and returns false if they break a limit together.
bool adopt_work(Shader& shader, std::span<Shader* const> copies);

}  // namespace kiln::sim
