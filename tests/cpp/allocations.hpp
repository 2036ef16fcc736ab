// Counts a test's allocations. It replaces operator new, so only one file may include it.
//
// Eigen calls malloc itself. Where the linker can wrap a symbol, WRAPS_MALLOC is defined, and those
// calls are counted too. Both go on to the real malloc, so a sanitizer still sees them.
#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>
#include <new>

namespace test {

// Atomic, since a compiler may assume that allocating changes no ordinary variable.
inline std::atomic<std::size_t> calls_of_new = 0;
inline std::atomic<std::size_t> calls_of_malloc = 0;

/// By all threads.
inline std::size_t allocations() { return calls_of_new + calls_of_malloc; }

// Neither is inlined, or the compiler takes the pairing of new with free for a mistake.
[[gnu::noinline]] inline void* counted_new(std::size_t size) noexcept {
  ++calls_of_new;
  return std::malloc(size + 1);
}
[[gnu::noinline]] inline void release(void* memory) noexcept { std::free(memory); }

}  // namespace test

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
#ifdef WRAPS_MALLOC
extern "C" {
void* __real_malloc(std::size_t size);
void* __real_calloc(std::size_t count, std::size_t size);
void* __real_realloc(void* memory, std::size_t size);

void* __wrap_malloc(std::size_t size) {
  ++test::calls_of_malloc;
  return __real_malloc(size);
}
void* __wrap_calloc(std::size_t count, std::size_t size) {
  ++test::calls_of_malloc;
  return __real_calloc(count, size);
}
void* __wrap_realloc(void* memory, std::size_t size) {
  ++test::calls_of_malloc;
  return __real_realloc(memory, size);
}
}
#endif
// NOLINTEND(bugprone-reserved-identifier)

void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  return test::counted_new(size);
}
void* operator new(std::size_t size) {
  if (void* memory = test::counted_new(size)) return memory;
  throw std::bad_alloc();
}
void* operator new[](std::size_t size) { return operator new(size); }
void operator delete(void* memory) noexcept { test::release(memory); }
void operator delete(void* memory, std::size_t) noexcept { test::release(memory); }
void operator delete(void* memory, const std::nothrow_t&) noexcept { test::release(memory); }
void operator delete[](void* memory) noexcept { test::release(memory); }
void operator delete[](void* memory, std::size_t) noexcept { test::release(memory); }

// Windows has no aligned_alloc, so the block's true start is kept just before the aligned one.
[[gnu::noinline]] void* operator new(std::size_t size, std::align_val_t alignment) {
  std::size_t room = size + static_cast<std::size_t>(alignment);
  void* start = operator new(sizeof(void*) + room);
  void* memory = static_cast<char*>(start) + sizeof(void*);
  std::align(static_cast<std::size_t>(alignment), size, memory, room);
  static_cast<void**>(memory)[-1] = start;
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t) noexcept {
  if (memory != nullptr) test::release(static_cast<void**>(memory)[-1]);
}
void operator delete(void* memory, std::size_t, std::align_val_t alignment) noexcept {
  operator delete(memory, alignment);
}
