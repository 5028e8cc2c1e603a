// The functions that a rewritten shader calls. They are compiled when Kiln is built, and copied into each module of a
// trial, whatever its stage, so they name no built-in. Parameters are `const` so that they are passed by value.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require
#include "layout.h"

layout(set = 0, binding = 0) restrict buffer Report { uint64_t slots[]; };

uint invocation;  // Its order is that in which findings and prints are told.
bool suspectsNan;
uint printCount;
uint trips;  // Of all loops.

uint64_t append(const uint64_t fields, const uint value, const uint bits) { return fields << bits | value; }

void offer(const uint slot, const uint64_t finding) { atomicMax(slots[slot], ~finding); }

void begin(const uint number) {
  invocation = number;
  suspectsNan = false;
  printCount = 0;
  trips = 0;
}

void finish() {
  if (suspectsNan) offer(kNanSuspectedSlot, 0);
}

// ---- Shadows ----

void reach(const uint shadow, const uint sink) {
  if (shadow == 0) return;
  offer(kFirstOriginSlot + (shadow & kLastOrigin), append(invocation, shadow & ~kLastOrigin | sink, 32));
}

void suspectNan(const bool isNan) { suspectsNan = suspectsNan || isNan; }

// The shadow of an operation's result, from that of its operands.
uint traceNan(const uint shadow, const bool isNan, const uint origin, const uint place) {
  const uint fresh = isNan ? origin : 0;
  const uint hidden = shadow > kLastOrigin ? shadow : shadow | place << kOriginBits;
  const uint inherited = isNan ? shadow : hidden;
  return shadow == 0 ? fresh : inherited;
}

// ---- Indices ----

bool checkIndex(const uint index, const uint length, const uint slot) {
  if (index >= length) {
    offer(slot, append(invocation, index, 32));
    offer(slot + 1, append(invocation, length, 32));
  }
  return index < length;
}

// ---- Loops ----

uint tripsSoFar() { return trips; }

// Returns the count at which the loop has last reported.
uint countTrip(const uint enteredAt, const uint reportedAt, const uint interval, const uint slot) {
  const bool isDue = ++trips - reportedAt >= interval;
  if (isDue) atomicMax(slots[slot], uint64_t(trips - enteredAt));
  return isDue ? trips : reportedAt;
}

// ---- Shared memory ----

// Only atomics touch the cells, since waves that race would otherwise see stale records.
uint64_t peek(const uint slot) { return atomicMax(slots[slot], 0); }

bool isWatched;
uint workgroup;
uint localIndex;
uint subgroupSize;
uint firstCell;
uint barriers;          // One more than the workgroup barriers that have passed, so that no record is 0.
uint subgroupBarriers;  // Since the last of those.

const uint kBarrierLimit = 0xffff;
const uint kSubgroupBarrierBits = 8;
const uint kSubgroupBarrierLimit = (1 << kSubgroupBarrierBits) - 1;
const uint kDigestBits = 16;
const uint kLastInvocation = (1 << kInvocationBits) - 1;

void watchShared(const uint group, const uint index, const uint lanes, const uint firstSlot, const uint scalars,
                 const uint watchedGroups) {
  isWatched = group < watchedGroups;
  workgroup = group;
  localIndex = index;
  subgroupSize = lanes;
  firstCell = firstSlot + group * scalars * kCellSlots;
  barriers = 1;
  subgroupBarriers = 0;
}

void passBarrier() {
  memoryBarrierBuffer();
  barriers = min(barriers + 1, kBarrierLimit);
  subgroupBarriers = 0;
}

void passSubgroupBarrier() { subgroupBarriers = min(subgroupBarriers + 1, kSubgroupBarrierLimit); }

// A record starts with the barriers, so the greatest is the latest.
uint64_t record(const uint who, const uint access, const uint digest) {
  const uint64_t time = append(barriers, subgroupBarriers, kSubgroupBarrierBits);
  return append(append(append(time, who, kInvocationBits), access, kAccessBits), digest, kDigestBits);
}

uint digestOf(const uint64_t other) { return uint(other) & (1 << kDigestBits) - 1; }

// Reports a race unless the record is this invocation's, or a barrier has passed since. `flip` undoes a complement.
void compare(const uint64_t other, const uint flip, const uint scalar, const uint slot) {
  const uint time = uint(other >> (kDigestBits + kAccessBits + kInvocationBits));
  const uint who = uint(other >> (kDigestBits + kAccessBits)) & kLastInvocation ^ flip;
  if (time >> kSubgroupBarrierBits != barriers || who == localIndex || barriers == kBarrierLimit) return;
  const bool subgroupHasMet =
      (time & kSubgroupBarrierLimit) != subgroupBarriers || subgroupBarriers == kSubgroupBarrierLimit;
  if (subgroupHasMet && who / subgroupSize == localIndex / subgroupSize) return;
  const uint access = uint(other >> kDigestBits) & (1 << kAccessBits) - 1;
  const uint64_t first = append(workgroup, localIndex, kInvocationBits);
  offer(slot, append(append(append(first, access, kAccessBits), who, kInvocationBits), scalar, kScalarBits));
}

void compareWithReaders(const uint cell, const uint scalar, const uint slot) {
  compare(peek(cell + kCellHighestReader), 0, scalar, slot);
  compare(peek(cell + kCellLowestReader), kLastInvocation, scalar, slot);
}

// Each of these three leaves its record before it looks at the others', so of two accesses one sees the other.
// If there are two readers, at least one of the highest and the lowest is not the invocation that writes.
void noteRead(const bool inRange, const uint scalar, const uint access, const uint slot) {
  if (!isWatched || !inRange) return;
  const uint cell = firstCell + scalar * kCellSlots;
  atomicMax(slots[cell + kCellHighestReader], record(localIndex, access, 0));
  atomicMax(slots[cell + kCellLowestReader], record(localIndex ^ kLastInvocation, access, 0));
  compare(peek(cell + kCellWrite), 0, scalar, slot);
  const uint64_t atomic = peek(cell + kCellAtomic);
  if (digestOf(atomic) != 0) compare(atomic, 0, scalar, slot);
}

// Invocations that all store one value, such as a flag, do no harm to each other.
void noteWrite(const bool inRange, const uint scalar, const uint access, const uint slot, const uint bits) {
  if (!isWatched || !inRange) return;
  const uint cell = firstCell + scalar * kCellSlots;
  const uint digest = bits * 0x9e3779b1u >> (32 - kDigestBits);
  const uint64_t earlier = atomicExchange(slots[cell + kCellWrite], record(localIndex, access, digest));
  if (digestOf(earlier) != digest) compare(earlier, 0, scalar, slot);
  compare(peek(cell + kCellAtomic), 0, scalar, slot);
  compareWithReaders(cell, scalar, slot);
}

// The digest says whether it writes, since an atomic load and a plain one do not race.
void noteAtomic(const bool inRange, const uint scalar, const uint access, const uint slot, const uint writes) {
  if (!isWatched || !inRange) return;
  const uint cell = firstCell + scalar * kCellSlots;
  atomicExchange(slots[cell + kCellAtomic], record(localIndex, access, writes));
  compare(peek(cell + kCellWrite), 0, scalar, slot);
  if (writes != 0) compareWithReaders(cell, scalar, slot);
}

// A cell holds how its shadow differs from the first one, so that zeros stand for memory that nothing has set.
uint loadSharedShadow(const uint scalar, const uint firstShadow) {
  if (!isWatched) return 0;
  return uint(peek(firstCell + scalar * kCellSlots + kCellShadow)) ^ firstShadow;
}

void storeSharedShadow(const uint scalar, const uint firstShadow, const uint shadow) {
  if (isWatched) atomicExchange(slots[firstCell + scalar * kCellSlots + kCellShadow], shadow ^ firstShadow);
}

// ---- Prints ----

uint64_t printOrder(const uint position) {
  return append(append(position, invocation, 32), printCount, kPrintNumberBits);
}

// Returns the slot for the first scalar, or 0 if the print is left out. Those after `last` are.
uint beginPrint(const uint position, const uint scalars, const uint firstSlot, const uint lastLow,
                const uint lastHigh) {
  atomicAdd(slots[kPrintCountSlot], 1);
  printCount = min(printCount + 1, kMostPrints + 1);
  if (printCount > kMostPrints || printOrder(position) > append(lastHigh, lastLow, 32)) return 0;
  const uint64_t at = atomicAdd(slots[kPrintedSlotsSlot], scalars + 1);
  if (at + scalars >= kPrintSlots) return 0;
  return firstSlot + uint(at) + 1;
}

void printScalar(const uint slot, const uint n, const uint low, const uint high) {
  if (slot != 0) slots[slot + n] = append(high, low, 32);
}

// The head is written last, so that a trial that is stopped leaves no print with values missing.
void endPrint(const uint slot, const uint position, const uint statement) {
  if (slot != 0) slots[slot - 1] = append(printOrder(position), statement, kPrintStatementBits);
}

// glslang keeps only the functions that are called.
void main() {
  begin(0);
  finish();
  reach(0, 0);
  suspectNan(false);
  traceNan(0, false, 0, 0);
  checkIndex(0, 0, 0);
  tripsSoFar();
  countTrip(0, 0, 0, 0);
  watchShared(0, 0, 0, 0, 0, 0);
  passBarrier();
  passSubgroupBarrier();
  noteRead(false, 0, 0, 0);
  noteWrite(false, 0, 0, 0, 0);
  noteAtomic(false, 0, 0, 0, 0);
  loadSharedShadow(0, 0);
  storeSharedShadow(0, 0, 0);
  beginPrint(0, 0, 0, 0, 0);
  printScalar(0, 0, 0, 0);
  endPrint(0, 0, 0);
}
