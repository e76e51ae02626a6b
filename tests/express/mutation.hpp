#pragma once

#include <random>
#include <string>

namespace grp::express::test {

/// Changes some references of a model: to another instance, which makes cycles and wrong types, to
/// one that is not there, or to `$`.
std::string mutated(std::string model, std::mt19937& random, int changes);

}  // namespace grp::express::test
