#pragma once

#include <cstddef>
#include <cstdint>

/// Takes one input, and aborts if it shows a fault. Each fuzzer defines it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
