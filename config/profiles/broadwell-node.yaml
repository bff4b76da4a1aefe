# Published figures for the paper's own code, not measurements of this project.
hardware: 28 MPI ranks on two Xeon E5-2680 v4 (Broadwell)
origin: published
source: Philabaum et al., "A Response-Based Cryptography Engine in Distributed-Memory"
schemes:
  aes256:
    rate: 1.82e8/s
    note: the throughput in Table 1
