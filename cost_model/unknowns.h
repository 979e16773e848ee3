// What an estimate leaves out, so that a report can say so.

#ifndef HOIST_COST_MODEL_UNKNOWNS_H_
#define HOIST_COST_MODEL_UNKNOWNS_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "hoist/hlo/module.h"

namespace hoist {

struct Unknowns {
  // How many instructions have each custom-call target or opcode whose work is
  // not known.
  std::map<std::string, int64_t> ops;
  // The names of the loops whose trips are not known.
  std::vector<std::string> loops;

  // A phrase for each of the two that is not empty.
  std::vector<std::string> Describe() const;
};

Unknowns FindUnknowns(const Module& module);

}  // namespace hoist

#endif  // HOIST_COST_MODEL_UNKNOWNS_H_
