# Published figures for the paper's own code, not measurements of this project.
hardware: one Gemini associative processing unit
origin: published
source: Lee et al., "Evaluating Accelerators for a High-Throughput Hash-Based Security Protocol"
idle_watts: 22.10
schemes:
  sha1:
    rate: 5.548e9/s
    granularity: 65000
    watts: 54.7
    note: 1.62 s and 124.43 J to exhaust distance 5 (Tables 5 and 6)
  sha3-256:
    rate: 6.442e8/s
    granularity: 26000
    watts: 47.7
    note: 13.95 s and 974.06 J to exhaust distance 5 (Tables 5 and 6)
