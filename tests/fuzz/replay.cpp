// Stands in for libFuzzer in ordinary builds: it runs each file of a folder once.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <vector>

#include "tests/fuzz/fuzzer.hpp"

int main(int argc, char** argv) {
  std::size_t inputs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(argc == 2 ? argv[1] : "")) {
    std::cout << entry.path().string() << std::endl;
    std::ifstream file(entry.path(), std::ios::binary);
    const std::vector<std::uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
    ++inputs;
  }
  return inputs > 0 ? 0 : 1;
}
