// Has one request for each bit in flight at once.

#include <cstdio>

#include "protocol/client/client.h"
#include "protocol/schemes/scheme.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  rbc::Client client(rbc::wire::load_endpoint(argv[1]));
  int found = 0;
  for (int bit = 0; bit < rbc::kSeedBits; ++bit) {
    rbc::Seed device;
    device.flip(bit);
    const rbc::Bytes response = rbc::plant("sha3-256", device, 0).response;
    client.submit({.scheme = "sha3-256", .parts = {{rbc::Seed{}, response}}, .max_distance = 1},
                  [&found, device](const rbc::Result& result) {
                    if (result.outcome == rbc::Outcome::kFound && result.parts[0]->seed == device)
                      ++found;
                  });
  }
  client.wait();
  std::printf("%d of %d found\n", found, rbc::kSeedBits);
}
