#pragma once

#include <vector>

#include "protocol/handshake/enrolment.h"
#include "protocol/handshake/simulated_memory.h"

namespace rbc::handshake {

/// Enrols a memory from ten power-ups.
inline Image image_of(SimulatedMemory& memory, Random& random) {
  std::vector<Readout> readouts(10);
  for (Readout& readout : readouts) readout.bytes = memory.power_up();
  return survey(readouts, random).image;
}

}  // namespace rbc::handshake
