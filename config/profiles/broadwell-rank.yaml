# Published figures for the paper's own code, not measurements of this project.
hardware: one MPI rank on a core of a Xeon E5-2680 v4 (Broadwell)
origin: published
source: Philabaum et al., "A Response-Based Cryptography Engine in Distributed-Memory"
# Fitted: the mean of the paper's times at 128, 256 and 512 ranks less 667 s over the ranks.
search_overhead: 240 ms
schemes:
  aes256:
    rate: 6.870e6/s
    note: 667 s for the average case at distance 5, 4.58e9 candidates
